import { pipeline, RpcError } from "@toolpipe/core";
import { aborted, CELLS, connectIn, defined } from "@toolpipe/fixtures/cells";
import { httpHandler, httpTransport, makeClient } from "@toolpipe/fixtures/connect";
import { gate } from "@toolpipe/fixtures/helpers";
import { serving } from "@toolpipe/fixtures/library";
import { text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { retry, timeout } from "@toolpipe/resilience";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";

const DONE = { content: [text("done")] };
const SAFE = { annotations: { idempotentHint: true } };
afterEach(() => vi.useRealTimers());

describe.each(CELLS)("$title", (cell) => {
  test("a call that times out is aborted, and is made again only if its tool says that this is safe", async () => {
    const signals = { safe: [], unsafe: [] };
    const tool =
      (name) =>
      (_args, { signal }) =>
        signals[name].push(signal) > 1 ? DONE : aborted(signal).then(() => DONE);
    const client = await connectIn(cell, pipeline([retry({ delayMs: 1 }), timeout({ ms: 250 })]), {
      safe: defined(SAFE, tool("safe")),
      unsafe: tool("unsafe"),
    });
    const [safe, unsafe] = await Promise.all(["safe", "unsafe"].map((name) => client.callTool({ name })));
    expect(safe.content).toEqual(DONE.content);
    expect(unsafe).toMatchObject({
      content: [text(expect.stringMatching(/^The call timed out after 250 ms.* The tool may have run/))],
      isError: true,
      _meta: { "toolpipe/failure": { middleware: "timeout", cause: "timeout", toolRan: "maybe" } },
    });
    await Promise.all([signals.safe[0], signals.unsafe[0]].map(aborted));
    expect([signals.safe.length, signals.unsafe.length]).toEqual([2, 1]);
  });
});

describe.each(["v1", "v2"])("a %s client over HTTP", (sdk) => {
  /** The server fails the first two calls in this way. */
  async function failing(fail) {
    const cell = { sdk, transport: "http" };
    const handle = httpHandler(cell, () =>
      makeServer({ sdk, api: "Server" }, { safe: defined(SAFE, () => DONE), unsafe: () => DONE }),
    );
    const state = { isFailing: false, failed: 0 };
    const server = await serving((request, response) =>
      state.isFailing && request.method === "POST" && ++state.failed <= 2
        ? fail(request, response)
        : handle(request, response),
    );
    const client = pipeline([retry({ delayMs: 1 })]).attach(makeClient(cell));
    await client.connect(httpTransport(cell, server.url));
    onTestFinished(() => client.close());
    await client.listTools();
    state.isFailing = true;
    return { client, server, state };
  }
  const status = (code) => (_request, response) => response.writeHead(code).end("no");
  const hangUp = (request) => request.resume().on("end", () => request.socket.destroy());

  test.each([
    ["a broken connection", "safe", 3, hangUp],
    ["a broken connection", "unsafe", 1, hangUp],
    ["502", "safe", 3, status(502)],
    ["502", "unsafe", 1, status(502)],
    ["429", "unsafe", 3, status(429)],
    ["401", "safe", 1, status(401)],
    ["404", "safe", 1, status(404)],
  ])("after %s, sends a call to the %s tool %i times", async (_, name, requests, fail) => {
    const { client, state } = await failing(fail);
    const outcome = await client.callTool({ name }).then(
      () => "done",
      () => "failed",
    );
    expect([outcome, state.failed]).toEqual([requests === 3 ? "done" : "failed", requests]);
  });

  test("repeats any call that found nobody listening, and then throws the transport's error", async () => {
    const server = await serving(
      httpHandler({ sdk, transport: "http" }, () => makeServer({ sdk }, { unsafe: () => DONE })),
    );
    let attempts = 0;
    const count = { name: "count", callTool: (call, next) => ++attempts && next(call) };
    const client = pipeline([retry({ delayMs: 1 }), count]).attach(makeClient({ sdk }));
    // No connection is kept, so that the next one is refused rather than found broken.
    await client.connect(
      httpTransport({ sdk }, server.url, { requestInit: { headers: { connection: "close" } } }),
    );
    onTestFinished(() => client.close());
    await server.close();
    await expect(client.callTool({ name: "unsafe" })).rejects.toThrow("fetch failed");
    expect(attempts).toBe(3);
  });
});

const reached = (value) =>
  new RpcError(-32603, value ? "may have run" : "did not run", { "toolpipe/reached": value });
const refused = Object.assign(new Error("refused"), { code: "ECONNREFUSED" });

/** Runs a call whose attempts end in these ways. */
async function attempts(endings, { annotations }, options = { delayMs: 0 }) {
  let made = 0;
  const handler = () => {
    const ending = endings[made++] ?? DONE;
    return ending instanceof Error ? Promise.reject(ending) : ending;
  };
  const tools = [{ name: "a", inputSchema: { type: "object" }, annotations }];
  const outcome = await pipeline([retry(options)])
    .run({ name: "a" }, handler, { tools })
    .catch((error) => error);
  return { made, outcome };
}

test.each([
  ["the tool's own error", [{ content: [], isError: true }], SAFE, 1],
  ["a server's JSON-RPC error", [new RpcError(-32602, "Bad arguments")], SAFE, 1],
  ["a handler's bug", [new TypeError("undefined is not a function")], SAFE, 1],
  ["a proxy's word that it didn't run", [reached(false)], {}, 2],
  ["a proxy's word that it may have", [reached(true)], {}, 1],
  ["the same for a read-only tool", [reached(true)], { annotations: { readOnlyHint: true } }, 2],
  ["one that didn't run and one that may have", [reached(false), reached(true)], {}, 2],
  ["a connection that the tool itself couldn't make", [refused], {}, 1],
  ["the same for an idempotent tool", [refused], SAFE, 2],
])("after %s", async (_, endings, tool, made) => {
  expect(await attempts(endings, tool)).toEqual({ made, outcome: endings[made - 1] ?? DONE });
});

test("the last word is never that the tool did not run, if it may have in an earlier attempt", async () => {
  const { made, outcome } = await attempts([reached(true), reached(false), reached(false)], SAFE);
  expect([made, outcome.message]).toEqual([3, "may have run"]);
});

test("the pauses double, up to ten seconds, and a cancellation ends one", async () => {
  vi.useFakeTimers();
  const [times, controller] = [[], new AbortController()];
  const handler = () => times.push(Date.now()) && Promise.reject(reached(false));
  const run = pipeline([retry({ attempts: Infinity, delayMs: 2000 })])
    .run({ name: "a" }, handler, { signal: controller.signal })
    .catch((reason) => reason);
  await vi.advanceTimersByTimeAsync(43_000);
  controller.abort("cancelled");
  expect([await run, vi.getTimerCount()]).toEqual(["cancelled", 0]);
  for (const [index, least] of [2000, 4000, 8000, 10_000, 10_000].entries())
    expect((times[index + 1] - times[index]) / least).toSatisfy((ratio) => ratio >= 1 && ratio <= 1.25);
});

test("a timeout says that the tool did not run, if a stage was still holding the call", async () => {
  const hold = { name: "hold", callTool: (call, next) => gate().then(() => next(call)) };
  const { content } = await pipeline([timeout({ ms: 1 }), hold]).run({ name: "a" }, () => DONE);
  expect(content[0].text).toMatch(/The tool did not run\.$/);
});

test("a call that is in time leaves no timer, and one's timeout is no other's", async () => {
  vi.useFakeTimers();
  const pipe = pipeline([timeout({ ms: 100 })]);
  const after = (ms) =>
    pipe.run({ name: "a" }, () => new Promise((resolve) => setTimeout(resolve, ms, DONE)));
  const calls = [after(10), after(150)];
  await vi.advanceTimersByTimeAsync(60);
  calls.push(after(90), after(101));
  await vi.advanceTimersByTimeAsync(101);
  expect((await Promise.all(calls)).map(({ isError }) => isError)).toEqual([
    undefined,
    true,
    undefined,
    true,
  ]);
  expect(await pipe.run({ name: "a" }, () => DONE)).toBe(DONE);
  expect(vi.getTimerCount()).toBe(0);
});

test.each([
  [() => timeout({}), 'option "ms" takes'],
  [() => timeout({ ms: 2 ** 31 }), "to 2147483647, or Infinity"],
  [() => retry({ attempts: 0 }), 'option "attempts" takes'],
])("bad options are refused: %s", (make, message) => {
  expect(make).toThrow(message);
});
