// Measures the AI SDK's loops with the packages in `PROGRAMS`, which are of version 7. It needs Node 24.
import { importFromPrograms } from "@toolpipe/fixtures/from-programs";

importFromPrograms(/^(?:ai$|@ai-sdk\/)/);
const { measure } = await import("@toolpipe/fixtures/features");
const { BOUNDED, longRun } = await import("@toolpipe/fixtures/long-run");
const long = { steps: 100, imageBytes: 2000, looksBack: true, ...BOUNDED };
const runs = [];
for (const isMediaMovedFirst of [false, true]) {
  const { requests, gotBack } = await longRun(process.argv[2], { ...long, isMediaMovedFirst });
  runs.push({ requests, gotBack });
}
console.log(
  JSON.stringify({
    isSeven: "isStepCount" in (await import("ai")),
    runs,
    outcomes: await measure(process.argv[2]),
  }),
);
