// A Cloudflare Worker that workerd.test.ts runs, with the middleware for logging, limits and retries. workerd
// runs each export's `test` as a separate request, so this checks that two requests can share one pipeline.
import { pipeline } from "@toolpipe/core";
import { redact } from "@toolpipe/redact";
import { rateLimit, retry, timeout } from "@toolpipe/resilience";
import { callLog, telemetry } from "@toolpipe/telemetry";
import { toolFilter } from "@toolpipe/tool-filter";

const outcomes = [];
const pipe = pipeline([
  telemetry(),
  callLog(({ outcome, errorType }) => outcomes.push(errorType ?? outcome)),
  toolFilter({ deny: "write_*" }),
  rateLimit({ calls: 9, perMs: 60_000 }),
  redact({ keys: "pin" }),
  retry(),
  timeout({ ms: 50 }),
]);
pipe.attach({ connect: async () => {} });
let said;

export const a = {
  async test() {
    said = await pipe.run({ name: "quick" }, () => ({ content: [], structuredContent: { pin: "1" } }));
  },
};

export const b = {
  async test() {
    await pipe.run(
      { name: "slow" },
      () => new Promise((resolve) => setTimeout(resolve, 2000, { content: [] })),
    );
    console.log(JSON.stringify({ said, outcomes }));
  },
};
