import { pipeline } from "@toolpipe/core";
import { callTool, connect } from "@toolpipe/fixtures/connect";
import { gate, through } from "@toolpipe/fixtures/helpers";
import { text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { forwardMeta, metaForwarder } from "@toolpipe/meta-forwarder";
import { describe, expect, onTestFinished, test } from "vitest";

const TRACE = { traceparent: "00-a-b-01", tracestate: "k=v", baggage: "user=1" };

/** client → a server whose handler calls another and rebuilds its result → that server, which tells what it got. */
async function threeHops(cell, { onServer, onClient, relay = (ask) => ask() } = {}) {
  const last = {
    async tell({ n = 0 }, { meta }) {
      await new Promise((resolve) => setTimeout(resolve, (n * 7) % 20));
      return {
        content: [text(JSON.stringify(meta ?? {}))],
        _meta: { "com.example/n": n, "com.example/by": "last", "dev.mcp/hop": 1 },
      };
    },
  };
  const backend = await connect(cell, () => makeServer(cell, last), {
    onClient: pipeline([metaForwarder(onClient)]),
  });
  const middle = {
    async relay(args, { meta }) {
      const { content } = await relay(
        (params) => backend.callTool({ name: "tell", arguments: args, ...params }),
        meta,
      );
      return { content: [text(content[0].text)], _meta: { "com.example/by": "middle" } };
    },
  };
  const client = await connect(cell, () => makeServer(cell, middle), {
    onServer: pipeline([metaForwarder(onServer)]),
  });
  onTestFinished(() => Promise.all([client.close(), backend.close()]));
  return async (_meta, n) => {
    const result = await callTool(client, { name: "relay", arguments: { n }, _meta }, { onprogress() {} });
    const { "io.modelcontextprotocol/serverInfo": _, ...returned } = result._meta;
    return { reached: JSON.parse(result.content[0].text), returned };
  };
}

describe.each([
  { sdk: "v1", transport: "memory" },
  { sdk: "v1", transport: "http" },
  { sdk: "v2", transport: "createMcpHandler", era: 2026 },
])("three hops on $sdk over $transport", (cell) => {
  test("trace keys reach the last, its _meta reaches the first, and no per-hop key crosses", async () => {
    const call = await threeHops(cell);
    expect(await call({ ...TRACE, "com.example/private": 1 }, 5)).toEqual({
      reached: TRACE,
      returned: { "com.example/n": 5, "com.example/by": "middle" },
    });
  });

  test("per-hop keys stay behind even when all keys are asked for", async () => {
    const call = await threeHops(cell, { onServer: { request: "*" }, onClient: { request: "*" } });
    expect((await call({ mine: 1, "dev.mcp/hop": 1 })).reached).toEqual({ mine: 1 });
  });

  test("200 concurrent calls don't mix theirs", async () => {
    const call = await threeHops(cell);
    const numbers = Array.from({ length: 200 }, (_, n) => n);
    const seen = await Promise.all(numbers.map((n) => call({ traceparent: `t${n}` }, n)));
    expect(seen.map(({ reached, returned }) => [reached.traceparent, returned["com.example/n"]])).toEqual(
      numbers.map((n) => [`t${n}`, n]),
    );
  });
});

const V1 = { sdk: "v1" };

test("a key crosses only if both the server's and the client's options let it", async () => {
  const call = await threeHops(V1, {
    onServer: { request: ["a", "b"], result: "*/by" },
    onClient: { request: ["b", "c"] },
  });
  expect(await call({ a: 1, b: 2, c: 3 })).toEqual({
    reached: { b: 2 },
    returned: { "com.example/by": "middle" },
  });
});

test("the handler's own value wins, and deny strips it all the same", async () => {
  const call = await threeHops(V1, {
    onClient: { deny: ["baggage", "*/n"] },
    relay: (ask) => ask({ _meta: { traceparent: "own", baggage: "own" } }),
  });
  expect(await call(TRACE)).toEqual({
    reached: { traceparent: "own", tracestate: "k=v" },
    returned: { "com.example/by": "middle" },
  });
});

test("work that outlives its call carries nothing, unless forwardMeta gives it", async () => {
  const [ended, late] = [gate(), gate()];
  const relay = (ask, meta) => {
    ended.then(() => late.open(Promise.all([ask(), ask({ _meta: forwardMeta(meta) })])));
    return ask();
  };
  await (await threeHops(V1, { relay }))({ ...TRACE, private: 1 });
  ended.open();
  expect((await late).map(({ content }) => JSON.parse(content[0].text))).toEqual([{}, TRACE]);
});

test("forwardMeta takes the same options", () => {
  expect(forwardMeta({ a: 1, b: 2, progressToken: 3 }, { request: "*", deny: "b" })).toEqual({ a: 1 });
  expect(forwardMeta(undefined)).toEqual({});
});

test("nested runs are hops too", async () => {
  const pipe = pipeline([metaForwarder()]);
  const inner = () => pipe.run({ name: "inner" }, ({ _meta }) => ({ content: [], _meta: { got: _meta } }));
  expect(
    await pipe.run({ name: "outer", _meta: TRACE }, () => inner().then(() => ({ content: [] }))),
  ).toEqual({ content: [], _meta: { got: TRACE } });
});

describe("when an inner stage rebuilds the result", () => {
  const original = { content: [], _meta: { a: 1, secret: 2 } };
  const forwarder = metaForwarder({ deny: "secret" });

  test.each([
    [undefined, { a: 1 }],
    [{}, {}],
    [{ b: 2 }, { b: 2 }],
  ])("with _meta %j, it comes out as %j", async (_meta, expected) => {
    const stages = [forwarder, { name: "rebuild", result: () => ({ content: [], _meta }) }];
    expect((await through(stages, original))._meta).toEqual(expected);
    expect((await pipeline(stages).transform(original))._meta).toEqual(expected);
  });

  test("and fails, what it might have removed is not put back", async () => {
    const pipe = pipeline([forwarder, { name: "broken", result: () => Promise.reject(new Error()) }], {
      onError() {},
    });
    expect(Object.keys((await pipe.run({ name: "tool" }, () => original))._meta)).toEqual([
      "toolpipe/failure",
    ]);
  });
});

test("options are checked", () => {
  expect(() => metaForwarder({ request: true })).toThrow('metaForwarder: option "request" takes a glob');
});
