import { CELLS } from "@toolpipe/fixtures/cells";
import { callTool, connect, makeClient } from "@toolpipe/fixtures/connect";
import { gate } from "@toolpipe/fixtures/helpers";
import { text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { forHost } from "@toolpipe/hosts";
import { expect, onTestFinished, test, vi } from "vitest";

const SCRIPT = { "x-codex-turn-metadata": {}, callId: "exec-1" };

/** What a client has been sent when a silent tool has run for 59 seconds. */
async function after59Seconds(name, { asksForProgress, _meta, options }) {
  const [cell] = CELLS;
  const [started, end] = [gate(), gate()];
  function bake() {
    started.open();
    return end;
  }
  const client = await connect(cell, () => makeServer(cell, { bake }), {
    onServer: forHost(undefined, options),
    client: makeClient({ ...cell, name }),
  });
  onTestFinished(() => client.close());
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => vi.useRealTimers());
  let reports = 0;
  const answer = callTool(
    client,
    { name: "bake", _meta },
    { ...(asksForProgress && { onprogress: () => reports++ }) },
  );
  await started;
  await vi.advanceTimersByTimeAsync(59_000);
  end.open({ content: [text("Baked.")] });
  return [(await answer).content[0].text, reports];
}

test.each([
  ["opencode", { asksForProgress: true }, /^Baked/, 3],
  ["opencode", {}, /still running/, 0],
  ["continue-cli-client", {}, /still running/, 0],
  ["claude-ai", { asksForProgress: true }, /still running/, 0],
  ["claude-code", { asksForProgress: true }, /^Baked/, 0],
  ["codex-mcp-client", { asksForProgress: true }, /^Baked/, 0],
  ["a-program", { asksForProgress: true }, /^Baked/, 0],
  ["a-program", {}, /^Baked/, 0],
  ["opencode", { _meta: SCRIPT }, /^Baked/, 0],
  ["opencode", { _meta: SCRIPT, asksForProgress: true }, /^Baked/, 3],
  ["opencode", { options: { profiles: { opencode: { reader: "script" } } } }, /^Baked/, 0],
  ["opencode", { options: { profiles: { opencode: { callTimeoutMs: 120_000 } } } }, /^Baked/, 0],
  ["opencode", { options: { giveUpAfterMs: 30_000 } }, /silent for 30 s.*may have run/s, 0],
])("a slow call of %s with %j", async (name, how, told, reports) => {
  expect(await after59Seconds(name, how)).toEqual([expect.stringMatching(told), reports]);
});
