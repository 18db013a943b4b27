// Run by ai-sdk-7.test.ts in a process of its own, on Node 24. It runs the agent loop named in its argument
// on version 7 of the AI SDK, which is installed in `PROGRAMS`, and prints the measurements as JSON.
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

const { onAiSdkClient } = await import("../types/agent-loops.ts");
const { serve } = await import("@toolpipe/fixtures/connect");
const { shopServer } = await import("@toolpipe/fixtures/shop-server");
const { shownIn, standInModel } = await import("@toolpipe/fixtures/stand-in-model");
const model = await standInModel();
const { url, stop } = await serve({ sdk: "v2", transport: "createMcpHandler" }, () =>
  shopServer({ sdk: "v2" }),
);
const turn = { prompt: "Call shelf pay", approved: ["pay"] };
const asked = await onAiSdkClient({ type: "http", url: url.href }, model.baseURL, turn);
await Promise.all([model.close(), stop()]);

console.log(
  JSON.stringify({
    isSeven: "isStepCount" in (await import("ai")),
    runs,
    onOwnClient: { asked, ...shownIn(model.conversations.at(-1)) },
    outcomes: await measure(process.argv[2]),
  }),
);
