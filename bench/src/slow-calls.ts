// What `keepAlive` costs a call that is quick, and a result that is collected after a note.
import { setTimeout as sleep } from "node:timers/promises";
import { pipeline, type ToolResult } from "@toolpipe/core";
import { forHost } from "@toolpipe/hosts";
import { keepAlive } from "@toolpipe/resilience";
import { textOf } from "./inputs.js";
import { alternate, compare, type Row, time } from "./measure.js";
import { caller } from "./sdk-call.js";

const NOTE_AFTER_MS = 20;

async function quickCall(): Promise<Row> {
  const waiting = forHost("opencode", { profiles: { opencode: { callTimeoutMs: Infinity } } });
  const name = "an in-memory v2 call with `forHost` for OpenCode, against the same without its `keepAlive`";
  return compare(name, await caller("v2", [forHost("opencode")]), await caller("v2", [waiting]), 1.1);
}

/**
 * Microseconds from the tool's result to its arrival at the caller. With `noteAfterMs`, the caller gets a
 * note first and then collects the result.
 */
async function delivery(result: ToolResult, noteAfterMs?: number): Promise<number> {
  const pipe = pipeline([keepAlive({ noteAfterMs }), forHost("claude-code")]);
  let finish = (_: ToolResult): void => {};
  let answer = pipe.run(
    { name: "bake" },
    () =>
      new Promise<ToolResult>((resolve) => {
        finish = resolve;
      }),
  );
  await sleep(2 * NOTE_AFTER_MS);
  return time(async () => {
    finish(result);
    for (;;) {
      const {
        isError,
        content: [first],
      } = await answer;
      if (!isError) return;
      const [id] = (first?.type === "text" && /running-\w+/.exec(first.text)) || [];
      answer = pipe.run({ name: "read_result", arguments: { id } }, () => result);
    }
  }, 1);
}

export async function run(): Promise<Row[]> {
  const rows = [
    await quickCall(),
    await compare(
      "an in-memory v2 call with `keepAlive`, against none",
      await caller("v2", [keepAlive({ noteAfterMs: 55_000 })]),
      await caller("v2", []),
      1.5,
    ),
  ];
  for (const [label, size, rounds] of [
    ["1 kB", 1e3, 41],
    ["50 MB", 5e7, 7],
  ] as const) {
    const result = { content: [{ type: "text" as const, text: textOf("The rye is in the oven. ", size) }] };
    const figures = await alternate(
      () => delivery(result, NOTE_AFTER_MS),
      () => delivery(result),
      rounds,
    );
    rows.push({
      name: `a result of ${label} that is collected after a note, against one that is waited for`,
      ...figures,
    });
  }
  return rows;
}
