import { FRAMEWORKS } from "@toolpipe/fixtures/frameworks";
import { BOUNDED, expectBounded, longRun, rowsOf, screenshotOf } from "@toolpipe/fixtures/long-run";
import { expect, test } from "vitest";

// Each framework has one run with full-size images. The AI SDK's run uses streaming, since `generateText` of
// version 6 keeps a copy of the whole history for each step, which would take 6 GB.
const AT_FULL_SIZE = ["OpenAI Agents, Responses", "AI SDK, Anthropic", "LangChain, Chat"];

test.each(Object.keys(FRAMEWORKS).map((name) => [name, AT_FULL_SIZE.includes(name) ? 932_000 : 9000]))(
  "%s: 100 steps with images of %i bytes stay within the limits, and the first within reach",
  async (name, imageBytes) => {
    const run = await longRun(name, { steps: 100, imageBytes, looksBack: true, ...BOUNDED });
    expectBounded(expect, run, { steps: 100, imageBytes });
    expect(run.results[0].structuredContent).toEqual({ rows: rowsOf(1) });
    expect(run.results[99].content[1].data === screenshotOf(100, imageBytes)).toBe(true);
  },
  400_000,
);

test("after 1,000 steps the notes are folded, and the first is one call further away", async () => {
  const [steps, imageBytes, compacting] = [1000, 2000, { keepImages: 6, maxTokens: 60_000 }];
  const run = await longRun("LangChain, Chat", {
    steps,
    imageBytes,
    looksBack: true,
    ...BOUNDED,
    compacting,
  });
  expectBounded(expect, run, { steps, imageBytes, compacting });
  expect(run.requests).toHaveLength(steps + 4);
}, 300_000);
