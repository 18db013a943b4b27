// Measures the AI SDK's loops with the packages in `PROGRAMS`, which are of version 7. It needs Node 24.
import { importFromPrograms } from "@toolpipe/fixtures/from-programs";

importFromPrograms(/^(?:ai$|@ai-sdk\/)/);
const { measure } = await import("@toolpipe/fixtures/features");
console.log(
  JSON.stringify({
    isSeven: "isStepCount" in (await import("ai")),
    outcomes: await measure(process.argv[2]),
  }),
);
