import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { createMcpHandler, McpServer, requireScopes } from "@modelcontextprotocol/server";
import { InMemoryTaskStore, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import { pipeline, RpcError } from "@toolpipe/core";
import { metaTools, unwrapEnvelope, unwrapResult } from "@toolpipe/envelope";
import * as arbitrary from "@toolpipe/fixtures/arbitraries";
import { callTool, connect, httpTransport, makeClient } from "@toolpipe/fixtures/connect";
import { asReadBack } from "@toolpipe/fixtures/envelopes";
import { gate } from "@toolpipe/fixtures/helpers";
import { matrixTools } from "@toolpipe/fixtures/matrix";
import { image, RICH, text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";

const inputSchema = { type: "object" };
const TOOLS = [
  ["git_log", "Shows the commits of a branch.\nNewest first."],
  ["git_commit", "Records the staged changes as a commit."],
  ["Fs_read", `Reads a file ${"😀".repeat(200)}`],
  ["createIssue", "Files a bug report."],
  ["a", undefined],
  ["b", "B"],
].map(([name, description]) => ({ name, description, inputSchema }));

const run = (name, args, handler = () => RICH, options = {}) =>
  pipeline([metaTools(options)]).run({ name, arguments: args }, handler, { tools: TOOLS });
const ask = async (name, args) => JSON.parse((await run(name, args)).content[0].text);
const found = async (args) => (await ask("filter_tools", args)).tools.map(({ name }) => name);

test("list_tools and describe_tool", async () => {
  expect(await ask("list_tools")).toEqual({
    tools: TOOLS.map(({ name, description = "" }) => ({ name, description })),
  });
  expect(await ask("describe_tool", { name: "git_log" })).toEqual(TOOLS[0]);
});

test.each([
  [{ limit: 2 }, ["git_log", "git_commit"], true],
  [{ limit: 2, offset: 4 }, ["a", "b"], false],
  [{ offset: 5, limit: null }, ["b"], false],
  [{ offset: 9 }, [], false],
])("list_tools gives the page %j, and says whether there is more", async (args, names, truncated) => {
  const { tools, ...rest } = await ask("list_tools", args);
  expect([tools.map(({ name }) => name), rest]).toEqual([names, { total: 6, truncated }]);
});

test.each([{ limit: 0 }, { limit: "2" }, { offset: -1 }])("list_tools refuses %j", async (args) => {
  expect(await run("list_tools", args)).toMatchObject({
    isError: true,
    content: [text(expect.stringContaining(`${Object.keys(args)} must be`))],
  });
});

describe("what stands beside `arguments`", () => {
  const properties = { folder: {}, dry_run: {}, where: { type: "object" } };
  const tools = [
    { name: "purge", inputSchema: { type: "object", properties } },
    { name: "ban", inputSchema: { type: "object", properties: { reason: {} } } },
  ];
  async function call(args) {
    const ran = [];
    const handler = (hidden) => ran.push(hidden.arguments) && { content: [] };
    const result = await pipeline([metaTools()]).run({ name: "call_tool", arguments: args }, handler, {
      tools,
    });
    return { ran, said: result.content[0].text, isError: result.isError };
  }

  test.each([
    [
      { arguments: { folder: "old" }, dry_run: true },
      { folder: "old", dry_run: true },
    ],
    [
      { folder: "", dry_run: false },
      { folder: "", dry_run: false },
    ],
    [{ args: { folder: "old" } }, { folder: "old" }],
    [{ where: { age: 3 } }, { where: { age: 3 } }],
    [{ name: "ban", reason: "spam" }, { reason: "spam" }],
  ])("in %j is refused, with a form that works", async (given, meant) => {
    const { ran, said, isError } = await call({ name: "purge", ...given });
    expect([ran, isError]).toEqual([[], true]);
    expect((await call(JSON.parse(said.slice(said.indexOf("{"))))).ran).toEqual([meant]);
  });

  test("is not repeated at length", async () => {
    expect((await call({ name: "purge", folder: "x".repeat(9000) })).said).toMatch(/\{"folder":…\}\}$/);
  });

  test.each([{ reason: "tidying" }, { wait_for_previous: true }, { dry_run: null }, { folder: "old" }])(
    "does no harm in %j",
    async (beside) => {
      const { ran } = await call({ name: "purge", arguments: { folder: "old" }, ...beside });
      expect(ran).toEqual([{ folder: "old" }]);
    },
  );

  test("filter_tools takes what a host adds to every call", async () => {
    expect(await found({ pattern: "a", wait_for_previous: true })).toEqual(["a"]);
  });
});

test("describe_tool tells what a tool may destroy, and what it gives", async () => {
  const wipe = {
    name: "wipe",
    description: "",
    inputSchema,
    annotations: { destructiveHint: true },
    outputSchema: inputSchema,
  };
  const call = { name: "describe_tool", arguments: { name: "wipe" } };
  const { content } = await pipeline([metaTools()]).run(call, vi.fn(), { tools: [wipe] });
  expect(JSON.parse(content[0].text)).toEqual(wipe);
});

describe("tools that a model can't use", () => {
  const tools = [
    { name: "refresh", inputSchema, _meta: { ui: { visibility: ["app"] } } },
    { name: "bake", inputSchema, execution: { taskSupport: "required" } },
    { name: "knead", inputSchema, execution: { taskSupport: "optional" } },
  ];
  const answerTo = async (call) =>
    (await pipeline([metaTools()]).run(call, () => ({ content: [text("ran")] }), { tools })).content[0].text;

  test.each(["list_tools", "filter_tools"])("are not in %s", async (name) => {
    expect(JSON.parse(await answerTo({ name })).tools.map((tool) => tool.name)).toEqual(["knead"]);
  });

  test.each(["describe_tool", "call_tool"])("are refused by %s", async (name) => {
    expect(await answerTo({ name, arguments: { name: "refresh" } })).toBe("Tool not found: refresh");
    expect(await answerTo({ name, arguments: { name: "bake" } })).toContain("bake runs only as a task");
  });

  test("still serve a widget, and a call that is made as a task", async () => {
    expect(await answerTo({ name: "refresh" })).toBe("ran");
    expect(await answerTo({ name: "call_tool", arguments: { name: "bake" }, task: {} })).toContain("ran");
  });
});

describe("filter_tools", () => {
  test("gives five summaries by default", async () => {
    expect(await ask("filter_tools")).toEqual({
      filters: { case_sensitive: false, include_schema: false, limit: 5, offset: 0 },
      total_tools: 6,
      filtered_count: 5,
      total: 6,
      truncated: true,
      tools: [
        { name: "git_log", summary: "Shows the commits of a branch." },
        { name: "git_commit", summary: TOOLS[1].description },
        { name: "Fs_read", summary: `Reads a file ${"😀".repeat(107)}...` },
        { name: "createIssue", summary: "Files a bug report." },
        { name: "a" },
      ],
    });
  });

  test("gives full descriptions with schemas, a page at a time", async () => {
    expect(
      await ask("filter_tools", { pattern: "git*", include_schema: true, limit: 1, offset: 1 }),
    ).toMatchObject({
      filters: { pattern: "git*", limit: 1, offset: 1 },
      filtered_count: 1,
      total: 2,
      truncated: false,
      tools: [TOOLS[1]],
    });
  });

  test.each([
    [{ pattern: "fs_*" }, ["Fs_read"]],
    [{ pattern: "fs_*", case_sensitive: true }, []],
    [{ pattern: "[a-b]" }, ["a", "b"]],
    [{ pattern: "git_???" }, ["git_log"]],
    [{ description_filter: "NEWEST" }, ["git_log"]],
    [{ query: "git commit" }, ["git_commit", "git_log"]],
    [{ query: "issue" }, ["createIssue"]],
    [{ query: "commit", pattern: "*log" }, ["git_log"]],
    [{ offset: 9 }, []],
    [{ pattern: "a", labels: {} }, ["a"]],
  ])("%j finds %j", async (args, names) => {
    expect(await found(args)).toEqual(names);
  });

  test("scores what it ranks", async () => {
    const [best, next] = (await ask("filter_tools", { query: "git commit" })).tools;
    expect(best.score).toBeGreaterThan(next.score);
  });
});

test.each([
  ["call_tool", {}, "name argument is required"],
  ["describe_tool", { name: "" }, "name argument is required"],
  ["call_tool", { name: "a", arguments: "{}" }, "arguments must be a JSON object"],
  ["call_tool", { name: "a", arguments: [] }, "arguments must be a JSON object"],
  ["call_tool", { name: "nope" }, "Tool not found: nope"],
  ["describe_tool", { name: "nope" }, "Tool not found: nope"],
  [
    "call_tool",
    { name: "a", include_media: "yes" },
    'include_media must be true, false or one of "attach", "inline", "summary"',
  ],
  [
    "filter_tools",
    { labels: { team: "ovens" } },
    "labels is not supported here; the arguments are pattern, description_filter, query, case_sensitive, include_schema, limit, offset",
  ],
  ["filter_tools", { limit: 0 }, "limit must be at least 1"],
  ["filter_tools", { offset: "1" }, "offset must be a number"],
  ["filter_tools", { query: ["a"] }, "query must be a string"],
  ["filter_tools", { pattern: "[a" }, 'Invalid pattern "[a": syntax error in pattern'],
])("%s %j is a plain error, and runs nothing", async (name, args, message) => {
  const handler = vi.fn();
  expect(await run(name, args, handler)).toEqual({ content: [text(message)], isError: true });
  expect(handler).not.toHaveBeenCalled();
});

test("a protocol error becomes an error result, unless the client has to act on it", async () => {
  const failWith = (code) =>
    run("call_tool", { name: "a" }, () => Promise.reject(new RpcError(code, "No flour", { shelf: 4 })));
  expect(await failWith(-32050)).toEqual({
    content: [text("Tool execution failed: No flour")],
    isError: true,
    _meta: { "toolpipe/error": { code: -32050, data: { shelf: 4 } } },
  });
  await expect(failWith(-32042)).rejects.toMatchObject({ code: -32042 });
});

test.each([
  [undefined, undefined, "attach"],
  [undefined, false, "summary"],
  [undefined, "inline", "inline"],
  ["summary", null, "summary"],
  ["summary", true, "attach"],
  ["inline", true, "inline"],
])("media %s with include_media %s is %s", async (media, include_media, mode) => {
  const { content } = await run("call_tool", { name: "a", include_media }, () => ({ content: [image()] }), {
    media,
  });
  expect(content.length === 2 ? "attach" : content[0].text.includes('"data"') ? "inline" : "summary").toBe(
    mode,
  );
});

test.each(["attach", "inline"])("any result comes back through two nested gateways, with %s", (media) =>
  fc.assert(
    fc.asyncProperty(arbitrary.result, async (result) => {
      const pipe = pipeline([unwrapEnvelope(), metaTools({ media }), metaTools({ media })]);
      const call = { name: "call_tool", arguments: { name: "call_tool", arguments: { name: "a" } } };
      expect(asReadBack(unwrapResult(await pipe.run(call, () => result, { tools: TOOLS })), false)).toBe(
        asReadBack(result),
      );
    }),
    arbitrary.SEEDED,
  ),
);

describe.each([
  { sdk: "v1", api: "McpServer", transport: "http" },
  { sdk: "v2", api: "Server", transport: "createMcpHandler", era: 2026 },
])("on a $sdk $api", (cell) => {
  async function open(tools, client = makeClient(cell)) {
    await connect(cell, () => makeServer(cell, tools), {
      onServer: pipeline([metaTools()]),
      onClient: pipeline([unwrapEnvelope()]),
      client,
    });
    onTestFinished(() => client.close());
    return client;
  }

  test("the meta-tools replace the list, and know the tools on all its pages", async () => {
    const client = await open(matrixTools());
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual([
      "list_tools",
      "describe_tool",
      "filter_tools",
      "call_tool",
    ]);
    const { content } = await client.callTool({ name: "list_tools" });
    expect(JSON.parse(content[0].text).tools.map(({ name }) => name)).toEqual(Object.keys(matrixTools()));
    expect(await client.callTool({ name: "call_tool", arguments: { name: "failing" } })).toMatchObject({
      ...RICH,
      isError: true,
    });
  });

  test("the request's _meta, progress and cancellation reach the hidden tool", async () => {
    const cancelled = gate();
    const tool = (args, { meta, signal, progress }) => {
      signal.addEventListener("abort", () => cancelled.open([args, meta.mine]));
      return progress(1).then(() => gate());
    };
    const controller = new AbortController();
    const params = {
      name: "call_tool",
      arguments: { name: "tool", arguments: { n: 1 } },
      _meta: { mine: 2 },
    };
    const options = { signal: controller.signal, onprogress: () => controller.abort("enough") };
    await expect(callTool(await open({ tool }), params, options)).rejects.toThrow("enough");
    expect(await cancelled).toEqual([{ n: 1 }, 2]);
  });

  if (cell.era === 2026) {
    test("input_required rounds go through call_tool", async () => {
      const client = makeClient(cell, { capabilities: { elicitation: { form: {} } } });
      client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { loaf: "rye" } }));
      await open(matrixTools(), client);
      expect((await client.callTool({ name: "call_tool", arguments: { name: "rounds" } })).content).toEqual([
        text('"ryerye"'),
      ]);
    });
  }
});

test("a task's result comes in an envelope too", async () => {
  const [cell, store, tasks] = [
    { sdk: "v2", era: 2026 },
    new InMemoryTaskStore(),
    new TasksClientExtension(),
  ];
  onTestFinished(() => store.close());
  const factory = () => {
    const extension = new TasksExtension(store);
    const server = new McpServer({ name: "s", version: "1" }, { extensions: [extension] });
    server.registerTool("bake", {}, (context) => extension.create(context));
    return server;
  };
  await connect(cell, factory, {
    onServer: pipeline([metaTools()]),
    client: makeClient(cell, { extensions: [tasks] }),
  });
  const { task } = await tasks.callTool({ name: "call_tool", arguments: { name: "bake" } });
  await store.handle(task.taskId).complete({ content: [] });
  expect((await tasks.get(task.taskId)).result.content).toEqual([text('{"isError":false,"content":[]}')]);
});

describe.each([2025, 2026])("on a v2 server with per-tool scopes, in %i", (era) => {
  const SCOPES = { read: "read", wipe: "admin" };
  const byScope = (tool, { authInfo }) => authInfo.scopes.includes(SCOPES[tool.name]);

  async function open(options, scopes) {
    const ran = [];
    const pipe = pipeline([metaTools(options)], { onError() {} });
    const handler = createMcpHandler(() => {
      const server = new McpServer({ name: "s", version: "1" });
      for (const [name, scope] of Object.entries(SCOPES)) {
        server.registerTool(
          name,
          { description: name, scopeChallenge: requireScopes(scope) },
          () => ran.push(name) && { content: [] },
        );
      }
      return pipe.attach(server);
    });
    const fetch = (url, init) =>
      handler.fetch(new Request(url, init), { authInfo: { token: "t", clientId: "c", scopes } });
    const client = makeClient({ sdk: "v2", era });
    await client.connect(httpTransport({ sdk: "v2" }, new URL("http://127.0.0.1/mcp"), { fetch }));
    return {
      ran,
      say: async (name, args) => (await client.callTool({ name, arguments: args })).content[0]?.text,
    };
  }

  test("a token that can't call a tool directly can't call, list or describe it", async () => {
    const { say, ran } = await open({ authorize: byScope }, ["read"]);
    await expect(say("wipe")).rejects.toThrow(/scope/i);
    expect(await say("call_tool", { name: "wipe" })).toBe("Tool not found: wipe");
    expect(await say("describe_tool", { name: "wipe" })).toBe("Tool not found: wipe");
    expect(JSON.parse(await say("list_tools")).tools).toEqual([{ name: "read", description: "read" }]);
    expect(JSON.parse(await say("filter_tools", { query: "wipe" }))).toMatchObject({
      total_tools: 1,
      tools: [],
    });
    await say("call_tool", { name: "read" });
    await say("read");
    expect(ran).toEqual(["read", "read"]);
  });

  test("without authorize, every meta-tool refuses", async () => {
    const { say, ran } = await open({}, ["read", "admin"]);
    for (const name of ["list_tools", "describe_tool", "filter_tools", "call_tool"])
      expect(await say(name, { name: "wipe" })).toContain('"authorize" option');
    expect(ran).toEqual([]);
  });

  test.each([() => false, () => "yes", () => Promise.reject(new Error())])(
    "an authorize that doesn't say true closes every way in: %s",
    async (authorize) => {
      const { say, ran } = await open({ authorize }, ["admin"]);
      await say("call_tool", { name: "wipe" });
      await say("wipe");
      expect(ran).toEqual([]);
    },
  );
});
