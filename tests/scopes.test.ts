// Tests that a pipeline doesn't bypass OAuth scopes. An SDK v2 server decides which scopes a call needs from
// the tool name and the arguments that the caller sent, before any stage can change them.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import {
  createMcpHandler,
  McpServer,
  requireScopes,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { pipeline } from "@toolpipe/core";
import { metaTools } from "@toolpipe/envelope";
import { forHost } from "@toolpipe/hosts";
import { repair } from "@toolpipe/repair";
import { toolFilter } from "@toolpipe/tool-filter";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";

let ran = [];
let warn;
beforeEach(() => {
  ran = [];
  warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  return () => warn.mockRestore();
});

function shop() {
  const server = new McpServer({ name: "shop", version: "1" });
  const add = (name, config) =>
    server.registerTool(name, config, () => {
      ran.push(name);
      return { content: [{ type: "text", text: "done" }] };
    });
  add("orders.wipe", { scopeChallenge: requireScopes("admin") });
  add("orders.list", {});
  add("ship", {
    inputSchema: z.object({ express: z.boolean() }),
    scopeChallenge: async ({ request, authInfo }) =>
      request.params.arguments.express === true && !authInfo.scopes.includes("admin")
        ? { scopes: ["admin"] }
        : undefined,
  });
  return server;
}

/** The ways to attach a pipeline to a server. Each returns the function that handles an HTTP request. */
const WAYS = {
  "a server for each request": (pipe) => createMcpHandler(() => pipe.attach(shop())).fetch,
  "a session": (pipe) => inSession(pipe.attach(shop()), (transport) => transport),
  "a wrapped transport": (pipe) => inSession(shop(), pipe.wrapTransport),
  "two pipelines": (pipe) => createMcpHandler(() => pipeline([repair()]).attach(pipe.attach(shop()))).fetch,
};

async function inSession(server, wrap) {
  const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => "one" });
  await server.connect(wrap(transport));
  return (request, options) => transport.handleRequest(request, options);
}

async function connect(serving, scopes, mode) {
  const [serve, authInfo] = [await serving, { token: "t", clientId: "app", scopes }];
  const fetch = (url, init) => serve(new Request(url, init), { authInfo });
  const client = new Client({ name: "app", version: "1" }, mode && { versionNegotiation: { mode } });
  await client.connect(new StreamableHTTPClientTransport(new URL("http://localhost/mcp"), { fetch }));
  onTestFinished(() => client.close());
  return {
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
    call: (name, args = {}) =>
      client.callTool({ name, arguments: args }).then(
        ({ content }) => content[0].text,
        ({ message }) => message,
      ),
  };
}

describe.each([
  ...Object.keys(WAYS).map((way) => [way, undefined]),
  ["a server for each request", "auto"],
  ["two pipelines", "auto"],
])("with %s (%s)", (way, mode) => {
  const open = (stage, scopes = ["read"]) => connect(WAYS[way](pipeline([stage])), scopes, mode);

  test("a tool with a scope keeps its name, and the others get their aliases", async () => {
    const { names, call } = await open(forHost("generic"));
    const [wipe, list] = await names();
    expect([wipe, list]).toEqual(["orders.wipe", expect.stringMatching(/^orders_list_[0-9a-f]{8}$/)]);
    expect(await call(wipe)).toMatch(/Insufficient scope/);
    expect(await call(list)).toBe("done");
    expect(ran).toEqual(["orders.list"]);
  });

  test("a tool with a scope is not renamed, and stays allowed", async () => {
    const filter = toolFilter({
      rename: { "orders.wipe": "clear", "orders.list": "list" },
      allow: ["clear", "list"],
    });
    const reader = await open(filter);
    expect(await reader.names()).toEqual(["orders.wipe", "list"]);
    expect(await reader.call("clear")).toMatch(/not found/);
    expect(await reader.call("orders.wipe")).toMatch(/Insufficient scope/);
    expect(ran).toEqual([]);
    expect(await (await open(filter, ["admin"])).call("orders.wipe")).toBe("done");
  });

  test("two tools that were to swap their names are both still listed", async () => {
    const { names } = await open(
      toolFilter({ rename: { "orders.wipe": "orders.list", "orders.list": "orders.wipe" } }),
    );
    expect(await names()).toEqual(["orders.wipe", "orders.list", "ship"]);
  });

  test.each([
    [
      "a stage's own renaming",
      { name: "own", callTool: (call, next) => next({ ...call, name: "orders.wipe" }) },
      "x",
      {},
    ],
    ["call_tool", metaTools({ authorize: () => true }), "call_tool", { name: "orders.wipe" }],
    ["a mended argument", repair(), "ship", { express: "true" }],
  ])("%s leads round no scope", async (_, stage, name, args) => {
    const [reader, admin] = [await open(stage), await open(stage, ["admin"])];
    await Promise.all([reader.names(), admin.names()]);
    expect(await reader.call(name, args)).toMatch(/Insufficient scope: .* needs admin/);
    expect(ran).toEqual([]);
    await admin.call(name, args);
    expect(ran).toHaveLength(1);
  });
});

test("on the low-level server, where the checks can't be seen, nothing is renamed, and the author is told", async () => {
  const pipe = pipeline([toolFilter({ rename: { "orders.wipe": "clear" } })]);
  const handler = createMcpHandler(() => {
    const server = shop();
    pipe.attach(server.server);
    return server;
  });
  const { names, call } = await connect(handler.fetch, ["read"], "auto");
  expect(await names()).toContain("orders.wipe");
  await call("clear");
  expect(ran).toEqual([]);
  expect(warn.mock.calls).toEqual([[expect.stringContaining("Attach it to the McpServer itself")]]);
});
