import { InMemoryTaskStore } from "@modelcontextprotocol/sdk/experimental/tasks/stores/in-memory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { CallToolResultSchema, CreateTaskResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { mapContent, pipeline, RpcError } from "@toolpipe/core";
import { explain } from "@toolpipe/core/kit";
import { CELLS, connectIn } from "@toolpipe/fixtures/cells";
import { callTool, connect } from "@toolpipe/fixtures/connect";
import { gate, settle } from "@toolpipe/fixtures/helpers";
import { text } from "@toolpipe/fixtures/results";
import { timeout } from "@toolpipe/resilience";
import { callLog } from "@toolpipe/telemetry";
import { expect, onTestFinished, test, vi } from "vitest";

const trim = mapContent("trim", (block) =>
  block.text === block.text.trim() ? block : text(block.text.trim()),
);

async function recordOf(handler, { stages = [], options, ...rest } = {}) {
  const records = [];
  await pipeline([callLog((record) => records.push(record), options), ...stages])
    .run({ name: "a", arguments: { word: "private" } }, handler, rest)
    .catch(() => {});
  expect(records).toHaveLength(1);
  return records[0];
}

test.each(CELLS)("$title, calls that overlap each get their own record", async (cell) => {
  const [records, second] = [[], gate()];
  const client = await connectIn(cell, pipeline([callLog((record) => records.push(record)), trim]), {
    slow: () => second.then(() => ({ content: [text(" é ")] })),
    quick: () => ({ content: [text("b")], isError: true }),
  });
  const start = Date.now();
  await Promise.all([
    client.callTool({ name: "slow", arguments: { a: 1 } }),
    client.callTool({ name: "quick" }).then(second.open),
  ]);
  const [quick, slow] = JSON.parse(JSON.stringify(records));
  const size = (value) => Buffer.byteLength(JSON.stringify({ content: [text(value)] }));
  expect(slow).toEqual({
    time: expect.toSatisfy((time) => Date.parse(time) >= start && Date.parse(time) <= Date.now()),
    requestId: expect.toSatisfy((id) => id === quick.requestId - 1),
    caller: { client: "test-client", sessionId: client.transport.sessionId },
    tool: "slow",
    durationMs: expect.toSatisfy((ms) => ms > 0),
    outcome: "ok",
    sizes: { arguments: 7, original: size(" é "), result: size("é") },
    changes: [{ kind: "changed", path: "/content/0/text", middleware: "trim" }],
  });
  expect(quick).toMatchObject({ tool: "quick", outcome: "error", errorType: "tool_error", changes: [] });
});

test.each([
  [{ outcome: "failed", errorType: "-32602" }, () => Promise.reject(new RpcError(-32602, "private"))],
  [{ outcome: "failed", errorType: "RangeError" }, () => Promise.reject(new RangeError("private"))],
  [{ outcome: "pending" }, () => ({ resultType: "input_required", requestState: "private" })],
  [{ outcome: "error", errorType: "timeout" }, () => gate(), { stages: [timeout({ ms: 1 })] }],
  [
    { outcome: "cancelled" },
    () => gate(),
    {
      get signal() {
        return AbortSignal.timeout(20);
      },
    },
  ],
  [{ outcome: "ok", sizes: { arguments: 18 } }, () => ({ content: [text("private")], big: 1n })],
])("%j is told, with no argument, payload or token", async (expected, handler, options) => {
  const authInfo = { token: "private", clientId: "app", scopes: [], extra: { sub: 7 } };
  const record = await recordOf(handler, { ...options, authInfo });
  expect(record).toMatchObject({ ...expected, caller: { clientId: "app", subject: "7" } });
  expect(JSON.stringify(record)).not.toContain("private");
});

test("arguments, results and errors are there if they are asked for", async () => {
  const options = { arguments: true, results: true };
  expect(await recordOf(() => ({ content: [] }), { options })).toMatchObject({
    arguments: { word: "private" },
    result: { content: [] },
  });
  expect(await recordOf(() => Promise.reject(new Error("why")), { options })).toMatchObject({ error: "why" });
});

const refusing = (error) => () => Promise.reject(error);
const HOT = new RpcError(-32000, "Too hot", { degrees: 300 });
const onError = (name, mend) => ({ name, callTool: (call, next) => next(call).catch(mend) });

test.each([
  ["error", refusing(HOT), []],
  ["unreachable", refusing(new RpcError(-32603, "Gone", { "toolpipe/reached": true })), []],
  ["not-called", gate, [{ name: "gate", callTool: refusing(HOT) }]],
  ["unanswered", gate, [timeout({ ms: 1 })]],
  [undefined, () => ({ content: [] }), []],
])("a record says why the tool gave no result: %s", async (why, handler, stages) => {
  expect((await recordOf(handler, { stages })).whyNoOriginal).toBe(why);
});

test("what a stage makes of an error is a change, and the tool's own error is kept", async () => {
  const options = { originals: true, results: true };
  const idle = onError("idle", (error) => Promise.reject(error));
  const terse = onError("terse", ({ code }) => Promise.reject(new RpcError(code, "Hot")));
  const untouched = await recordOf(refusing(HOT), { stages: [idle], options });
  expect(untouched).toMatchObject({ error: "Too hot", errorData: { degrees: 300 }, changes: [] });
  expect(untouched.originalError).toBeUndefined();
  expect(await recordOf(refusing(HOT), { stages: [idle, terse, { ...idle }], options })).toMatchObject({
    error: "Hot",
    originalError: { code: -32000, message: "Too hot", data: { degrees: 300 } },
    changes: [
      { middleware: "terse", kind: "changed", path: "/error/message" },
      { middleware: "terse", kind: "removed", path: "/error/data" },
    ],
  });
  const stages = [{ name: "gate", result: refusing(HOT) }, onError("calm", () => ({ content: [] }))];
  expect((await recordOf(refusing(HOT), { stages })).changes).toEqual([
    { middleware: "calm", kind: "removed", path: "/error" },
    { middleware: "gate", kind: "added", path: "/error" },
  ]);
});

test.each(CELLS.filter(({ transport }) => transport === "memory"))(
  "$title, a call is cancelled if its caller gives up while a stage is at work",
  async (cell) => {
    const [records, stop] = [[], new AbortController()];
    const slow = {
      name: "slow",
      result: (result, { signal }) =>
        new Promise((resolve) => {
          signal.addEventListener("abort", () => resolve(result));
          stop.abort();
        }),
    };
    const stages = pipeline([callLog((record) => records.push(record)), slow]);
    const client = await connectIn(cell, stages, { bake: () => ({ content: [text("Rye")] }) });
    await expect(callTool(client, { name: "bake" }, { signal: stop.signal })).rejects.toThrow();
    await vi.waitFor(() =>
      expect(records).toMatchObject([{ outcome: "cancelled", sizes: { result: undefined } }]),
    );
  },
);

test("a record has the first hundred changes, and the count of the rest", async () => {
  const content = Array.from({ length: 130 }, (_, index) => text(` ${index}`));
  const { changes, moreChanges } = await recordOf(() => ({ content }), { stages: [trim] });
  expect([changes.length, moreChanges]).toEqual([100, 30]);
});

test.each([() => JSON.parse("{"), () => Promise.reject(new Error("full"))])(
  "a log that fails costs no result",
  async (log) => {
    const [result, onError] = [{ content: [] }, vi.fn()];
    expect(await pipeline([callLog(log)], { onError }).run({ name: "a" }, () => result)).toBe(result);
    await settle();
    expect(onError.mock.calls).toEqual([[expect.any(Error), { middleware: "callLog", tool: "a" }]]);
  },
);

test("a change has the reason that its own stage gave, and the original is there if it was changed", async () => {
  const idle = { name: "idle", result: (result, context) => explain(context, "never used") ?? result };
  const shout = mapContent(
    "shout",
    (block, context) => explain(context, "it was quiet") ?? text(`${block.text}!`),
  );
  const original = { content: [text(" ")] };
  const options = { originals: true };
  const record = await recordOf(() => original, { stages: [shout, trim, idle], options });
  expect(record).toMatchObject({ original, isEmpty: true });
  expect(record.changes.map(({ middleware, reason }) => [middleware, reason])).toEqual([
    ["trim", undefined],
    ["shout", "it was quiet"],
  ]);
  const unchanged = await recordOf(() => ({ content: [text("a")] }), { stages: [trim], options });
  expect([unchanged.original, unchanged.isEmpty]).toEqual([undefined, undefined]);
});

test("a task's result gets a record of its own, once, with its changes", async () => {
  const taskStore = new InMemoryTaskStore();
  onTestFinished(() => taskStore.cleanup());
  const capabilities = { tasks: { requests: { tools: { call: {} } } } };
  const server = new McpServer({ name: "s", version: "1" }, { capabilities, taskStore });
  server.experimental.tasks.registerToolTask(
    "bake",
    { execution: { taskSupport: "required" } },
    {
      async createTask(extra) {
        const task = await extra.taskStore.createTask({ ttl: 60_000 });
        await extra.taskStore.storeTaskResult(task.taskId, "completed", { content: [text(" baked ")] });
        return { task };
      },
    },
  );
  const records = [];
  const client = await connect({ sdk: "v1" }, () => server, {
    onServer: pipeline([callLog((record) => records.push(record)), trim]),
  });
  onTestFinished(() => client.close());
  const { task } = await client.request(
    { method: "tools/call", params: { name: "bake", task: {} } },
    CreateTaskResultSchema,
  );
  for (const _ of [1, 2]) await client.experimental.tasks.getTaskResult(task.taskId, CallToolResultSchema);
  expect(records).toMatchObject([
    { tool: "bake", outcome: "pending", changes: [] },
    { tool: "bake", outcome: "ok", requestId: records[0].requestId, changes: [{ middleware: "trim" }] },
  ]);
});
