// Measures the AI SDK's loops with the packages in `PROGRAMS`, which are of version 7. It needs Node 24.
import { registerHooks } from "node:module";
import { pathToFileURL } from "node:url";

const parentURL = pathToFileURL(`${process.env.PROGRAMS}/package.json`).href;
registerHooks({
  resolve: (specifier, context, next) =>
    next(
      specifier,
      /^(?:ai$|@ai-sdk\/)/.test(specifier) && !context.parentURL.includes("/node_modules/")
        ? { ...context, parentURL }
        : context,
    ),
});
const { measure } = await import("@toolpipe/fixtures/features");
console.log(
  JSON.stringify({
    isSeven: "isStepCount" in (await import("ai")),
    outcomes: await measure(process.argv[2]),
  }),
);
