import { pipeline } from "@toolpipe/core";
import { aborted, CELLS, connectIn } from "@toolpipe/fixtures/cells";
import { callTool, connect } from "@toolpipe/fixtures/connect";
import { gate, settle } from "@toolpipe/fixtures/helpers";
import { text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { describe, expect, onTestFinished, test, vi } from "vitest";

/** Aborts the first attempt once it has `started`, and makes a second. */
const twice = (started) => ({
  name: "twice",
  async callTool(call, next) {
    const controller = new AbortController();
    const first = next(call, { signal: controller.signal }).catch((reason) => reason);
    await started;
    controller.abort("enough");
    const reason = await first;
    const { content } = await next(call);
    return { content: [text(reason), ...content] };
  },
});

describe.each(CELLS)("$title", (cell) => {
  test("aborting an attempt stops its tool, and leaves the call alone", async () => {
    const [started, stopped] = [gate(), gate()];
    let runs = 0;
    const client = await connectIn(cell, pipeline([twice(started)]), {
      async work(_args, { signal }) {
        if (++runs === 2)
          return stopped.then(() => ({ content: [text(`second, aborted: ${signal.aborted}`)] }));
        started.open();
        await aborted(signal).then(stopped.open);
        return { content: [text("late")] };
      },
    });
    expect((await client.callTool({ name: "work" })).content).toEqual([
      text("enough"),
      text("second, aborted: false"),
    ]);
  });

  test("the caller's cancellation reaches a tool that runs in an attempt", async () => {
    const [started, stopped] = [gate(), gate()];
    const inAttempt = {
      name: "a",
      callTool: (call, next) => next(call, { signal: new AbortController().signal }),
    };
    const client = await connectIn(cell, pipeline([inAttempt]), {
      async work(_args, { signal }) {
        started.open();
        await aborted(signal);
        stopped.open("stopped");
      },
    });
    const controller = new AbortController();
    const call = callTool(client, { name: "work" }, { signal: controller.signal }).catch(() => {});
    await started;
    controller.abort();
    await call;
    expect(await stopped).toBe("stopped");
  });

  test("a stage is told the request's id, session and headers, and each change names its call", async () => {
    const [seen, changes] = [[], []];
    const stage = {
      name: "look",
      result(result, { requestId, sessionId, headers, clientCapabilities }) {
        seen.push({ requestId, sessionId, type: headers?.["content-type"], clientCapabilities });
        return { ...result, seen: true };
      },
    };
    const client = await connectIn(cell, pipeline([stage], { onChange: (change) => changes.push(change) }), {
      id: (_args, { requestId }) => ({ content: [], structuredContent: { requestId } }),
    });
    const results = [await client.callTool({ name: "id" }), await client.callTool({ name: "id" })];
    const ids = results.map(({ structuredContent }) => structuredContent.requestId);
    const sessionId = client.transport.sessionId;
    const type = cell.side === "server" && cell.transport !== "memory" ? "application/json" : undefined;
    expect(sessionId !== undefined).toBe(cell.transport === "http");
    expect(seen).toEqual(ids.map((requestId) => ({ requestId, sessionId, type, clientCapabilities: {} })));
    expect(changes).toEqual(
      ids.map((requestId) => ({
        kind: "added",
        path: "/seen",
        middleware: "look",
        tool: "id",
        requestId,
        sessionId,
      })),
    );
  });
});

test.each(["v1", "v2"])(
  "under wrapHandler on %s, the handler's signal aborts with its attempt",
  async (sdk) => {
    const started = gate();
    const signals = [];
    const handler = pipeline([twice(started)]).wrapHandler((context) => {
      signals.push((context.mcpReq ?? context).signal);
      started.open();
      return signals.length === 1 ? new Promise(() => {}) : { content: [text("second")] };
    });
    const server = makeServer({ sdk }, {});
    server.registerTool("work", {}, handler);
    const client = await connect({ sdk }, () => server);
    onTestFinished(() => client.close());
    expect((await client.callTool({ name: "work" })).content).toEqual([text("enough"), text("second")]);
    expect(signals.map((signal) => [signal.aborted, signal.reason])).toEqual([
      [true, "enough"],
      [false, undefined],
    ]);
  },
);

test("the stages of an aborted attempt see its signal abort, can't go on, and are not blamed", async () => {
  const [started, onError, log] = [gate(), vi.fn(), []];
  const inner = {
    name: "inner",
    async callTool(call, next, { signal }) {
      if (log.length > 0) return next(call);
      log.push("holding");
      started.open();
      await aborted(signal);
      log.push(await next(call).catch((reason) => reason));
      throw new Error("in its own words");
    },
  };
  const handler = vi.fn(() => ({ content: [] }));
  await pipeline([twice(started), inner], { onError }).run({ name: "a" }, handler);
  await settle();
  expect(log).toEqual(["holding", "enough"]);
  expect(handler.mock.calls).toEqual([[{ name: "a" }]]);
  expect(onError).not.toHaveBeenCalled();
});

test("the late answer of an aborted attempt reaches no stage", async () => {
  const [started, late, seen] = [gate(), gate(), []];
  const answers = [late, { content: [text("second")] }];
  const look = { name: "look", result: (result) => seen.push(result) && result };
  await pipeline([twice(started), look]).run({ name: "a" }, () => {
    started.open();
    return answers.shift();
  });
  late.open({ content: [text("late")] });
  await settle();
  expect(seen).toEqual([{ content: [text("second")] }]);
});

test.each([
  [() => AbortSignal.timeout(1), "maybe"],
  [() => AbortSignal.abort(), "no"],
  [() => "soon", "no"],
])(
  "a stage that doesn't catch the end of its attempt fails, and says whether the tool ran",
  async (signal, toolRan) => {
    const careless = { name: "careless", callTool: (call, next) => next(call, { signal: signal() }) };
    const outer = { name: "outer", callTool: (call, next) => next(call) };
    const result = await pipeline([outer, careless], { onError() {} }).run(
      { name: "a" },
      () => new Promise(() => {}),
    );
    expect(result._meta).toEqual({ "toolpipe/failure": { middleware: "careless", toolRan } });
  },
);
