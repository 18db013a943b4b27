import { pipeline } from "@toolpipe/core";
import { SEEDED } from "@toolpipe/fixtures/arbitraries";
import { call, message, post, start } from "@toolpipe/fixtures/bare-http";
import { eventually, HELLO, isRunning } from "@toolpipe/fixtures/cli";
import { httpTransport, makeClient } from "@toolpipe/fixtures/connect";
import { bareHost, DISCOVERY, greeted, proxyOf, rawServer, serving } from "@toolpipe/fixtures/library";
import { text } from "@toolpipe/fixtures/results";
import { forHost } from "@toolpipe/hosts";
import { createProxy } from "@toolpipe/proxy";
import express from "express";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";

const METHODS = [
  ...["tools/call", "tools/list", "prompts/get", "completion/complete", "logging/setLevel", "acme/other"],
  ...["read", "subscribe", "unsubscribe"].map((verb) => `resources/${verb}`),
  ...["get", "list", "result", "cancel"].map((verb) => `tasks/${verb}`),
];

const whoAsks = pipeline([
  {
    name: "who",
    result: (_, { authInfo, sessionId }) => ({ content: [text(`${authInfo?.extra.sub} ${!!sessionId}`)] }),
  },
]);
const userOf = ({ headers }) => ({
  token: "t",
  clientId: "app",
  scopes: [],
  extra: { sub: headers["x-user"] },
});

test.each(["v1", "v2"])("a %s client in the same process gets the tools of several servers", async (sdk) => {
  const proxy = proxyOf({
    a: rawServer(),
    b: rawServer(),
    off: { command: "none", disabled: true, autoApprove: [] },
  });
  const client = makeClient({ sdk });
  await client.connect(proxy.transport());
  const { pid } = JSON.parse((await client.callTool({ name: "b__about" })).content[0].text);
  const hung = client.callTool({ name: "a__hang" }).catch((error) => error.message);
  await client.listTools();
  await proxy.close();
  expect(await hung).toContain("was stopped before it answered. The tool may have run");
  expect(isRunning(pid)).toBe(false);
  await expect(proxy.transport().start()).rejects.toThrow("has been closed");
});

describe.each([
  [
    "node:http",
    (proxy) => (request, response) => proxy.handle(request, response, { authInfo: userOf(request) }),
  ],
  [
    "Express, behind its body parser",
    (proxy) =>
      express()
        .use(express.json(), (request, _, next) => {
          request.auth = userOf(request);
          next();
        })
        .all("/mcp", proxy.handle),
  ],
])("mounted in %s", (_, mount) => {
  test.each([
    [{ sdk: "v1" }, "ann true"],
    [{ sdk: "v2", era: 2026 }, "ann false"],
  ])("the stages learn who asks (%j)", async (cell, expected) => {
    const { url } = await serving(
      mount(proxyOf({ a: rawServer({ "server/discover": DISCOVERY }) }, { pipeline: whoAsks })),
    );
    const client = makeClient(cell);
    onTestFinished(() => client.close());
    await client.connect(httpTransport(cell, url, { requestInit: { headers: { "x-user": "ann" } } }));
    expect((await client.callTool({ name: "echo" })).content).toEqual([text(expected)]);
  });

  test("a session is its user's alone, under whatever name the proxy is reached", async () => {
    const { url } = await serving(mount(proxyOf({ a: rawServer() })));
    const { session } = await post(url, message("initialize", HELLO), {
      "x-user": "ann",
      host: "team.example",
    });
    const status = async (user) => (await post(url, call("echo"), { ...session, "x-user": user })).status;
    expect([await status("bob"), await status("ann")]).toEqual([404, 200]);
  });
});

test("with no auth, a page can't reach it on loopback under a name of its own", async () => {
  const proxy = proxyOf({ a: rawServer() });
  const { url } = await serving(proxy.handle);
  expect((await post(url, message("initialize", HELLO), { host: "evil.example" })).status).toBe(403);
  const session = await start(url);
  await proxy.close();
  expect((await post(url, call("echo"), session)).status).toBe(503);
});

test("a call that a stage is holding gets an error when the proxy closes", async () => {
  const proxy = proxyOf(
    { a: rawServer() },
    { pipeline: pipeline([{ name: "stuck", callTool: () => new Promise(() => {}) }]) },
  );
  const answer = (await greeted(proxy)).call("echo");
  await new Promise(setImmediate);
  await proxy.close();
  expect((await answer).error.message).toContain("The proxy closed the connection");
});

test.each([undefined, forHost()])(
  "a request ends whatever its params hold, also where a listener throws",
  async (stages) => {
    const answers = Object.fromEntries(METHODS.map((method) => [method, {}]));
    const servers = { a: rawServer(answers), b: rawServer(answers, { shared: true }) };
    const fail = () => JSON.parse("");
    const proxy = proxyOf(servers, { pipeline: stages, onClient: fail });
    const host = await greeted(proxy);
    const odd = fc.oneof(
      fc.constantFrom({ toString: 1 }, "a__x", "b__x", "x://1", null),
      fc.jsonValue({ maxDepth: 1 }),
    );
    const fields = (keys, value) =>
      fc.record(Object.fromEntries(keys.split(" ").map((key) => [key, value])), { requiredKeys: [] });
    const inner = fc.oneof(
      odd,
      fields("type name uri taskIds progressToken io.modelcontextprotocol/related-task", odd),
    );
    const params = fc.oneof(
      odd,
      fields("name uri ref taskId level cursor arguments capabilities protocolVersion _meta", inner),
    );
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(...METHODS), params, async (method, given) => {
        const { result, error } = await host.ask(method, given);
        expect(result ?? error).toBeDefined();
      }),
      { ...SEEDED, numRuns: SEEDED.numRuns * 3 },
    );
    expect(proxy.logged.filter((line) => !line.includes("JSON"))).toEqual([]);
  },
);

test("a server's stderr is logged under its name, a line at a time", async () => {
  const proxy = proxyOf({ oven: rawServer(), till: rawServer() });
  const host = await bareHost(proxy);
  await host.call("oven__complain", { text: "too " });
  await host.call("till__complain", { text: "empty\r\n" });
  await host.call("oven__complain", { text: "hot\nno end" });
  await proxy.close();
  await eventually(() =>
    expect(proxy.logged.toSorted()).toEqual(["[oven] no end", "[oven] too hot", "[till] empty"]),
  );
});

test("inheritEnv keeps one server from another's secrets", async () => {
  vi.stubEnv("OTHERS_SECRET", "sesame");
  onTestFinished(vi.unstubAllEnvs);
  const servers = {
    bare: rawServer({}, { env: { OWN: "1" } }),
    trusted: rawServer({}, { inheritEnv: true }),
  };
  const host = await bareHost(proxyOf(servers, { inheritEnv: false }));
  const { env } = await host.said("bare__about");
  expect([env.OTHERS_SECRET, env.OWN, env.PATH]).toEqual([undefined, "1", process.env.PATH]);
  expect((await host.said("trusted__about")).env.OTHERS_SECRET).toBe("sesame");
});

test.each([
  [{}, 'option "servers" takes an object'],
  [{ servers: {} }, "has no enabled server"],
  [{ servers: { a: { comand: "x" } } }, 'server "a": unknown option "comand"'],
  [{ servers: { a: { command: "x", excludeTools: "y" } } }, 'option "excludeTools" takes an array'],
  [{ servers: { a: { command: "x", args: "--key sesame" } } }, '"args" takes an array of strings'],
  [{ servers: { a: { url: "ftp://sesame" } } }, "starts with http://"],
  [
    { servers: { a: { url: "http://a", headers: { K: ["sesame"] } } } },
    '"headers" takes an object of strings',
  ],
  [{ servers: { "a b": { command: "x" }, a_b: { command: "x" } } }, "could be confused with"],
  [{ servers: { a: { command: "x" } }, pipeline: [] }, 'option "pipeline" takes a pipeline'],
  [{ servers: { a: { command: "x" } }, http: { port: 1 } }, 'unknown option "port"'],
])("%j is refused", (options, expected) => {
  expect(() => createProxy(options)).toThrow(expected);
  expect(() => createProxy(options)).not.toThrow("sesame");
});

test("a variable with a secret that one server is given reaches no other", async () => {
  vi.stubEnv("PAYROLL_TOKEN", "made-up-value");
  onTestFinished(() => vi.unstubAllEnvs());
  const host = await greeted(
    proxyOf({ a: rawServer({}, { env: { KEY: process.env.PAYROLL_TOKEN } }), b: rawServer() }),
  );
  const has = async (name) =>
    JSON.stringify((await host.said(`${name}__about`)).env).includes("made-up-value");
  expect([await has("a"), await has("b")]).toEqual([true, false]);
});
