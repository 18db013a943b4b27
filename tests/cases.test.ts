// Sends the faulty listings, arguments and stdout lines of `fixtures/src/cases` through the default proxy,
// between a scripted server and real SDK clients.
import { CASES, SCENE_SERVER, SOUND_TOOL } from "@toolpipe/fixtures/cases";
import { eventually, rawHost, TOOLPIPE } from "@toolpipe/fixtures/cli";
import { callTool, makeClient, stdio } from "@toolpipe/fixtures/connect";
import { afterAll, beforeAll, describe, expect, test } from "vitest";

/** Sets up one client and one proxy, which the tests of a `describe` share. */
function stage(cell, flags = []) {
  const client = makeClient(cell);
  const host = {
    client,
    stderr: "",
    errors: [],
    call: (name, args) => callTool(client, { name, arguments: args }, { timeout: 5000 }),
    /** Calls a tool, and returns the params that the server received. */
    sent: async (name, args) => JSON.parse((await host.call(name, args)).content[0].text).params,
    async set(scene) {
      await host.call("scene", { json: JSON.stringify(scene) });
      host.stderr = "";
    },
    /** Lists the tools of all pages, since SDK v1 leaves paging to its caller. */
    async list(page) {
      await host.set({ page });
      const tools = [];
      let cursor;
      do {
        const answer = await client.listTools(cursor === undefined ? undefined : { cursor });
        tools.push(...answer.tools);
        cursor = answer.nextCursor;
      } while (cursor !== undefined && tools.length < 100);
      return tools.filter(({ name }) => name !== "read_result");
    },
  };
  beforeAll(async () => {
    const transport = stdio(cell, [TOOLPIPE, "proxy", ...flags, "--", ...SCENE_SERVER], { stderr: "pipe" });
    transport.stderr.on("data", (chunk) => {
      host.stderr += chunk;
    });
    client.onerror = (error) => host.errors.push(error);
    await client.connect(transport);
  });
  afterAll(() => client.close());
  return host;
}

const object = (properties, more) => ({ type: "object", properties, ...more });
const [string, number] = [{ type: "string" }, { type: "number" }];
const byId = (cases, id) => cases.find((each) => each.id === id);

const schemaIs = (inputSchema) => (tool) => expect(tool.inputSchema).toEqual(inputSchema);
const isRenamed = async (tool, host, listed) => {
  expect(`mcp__a_server__${tool.name}`).toMatch(/^[\w-]{1,64}$/);
  expect((await host.sent(tool.name, {})).name).toBe(listed.name);
};

const LISTED = {
  "list-props-array": schemaIs(object({})),
  "list-empty-schema": schemaIs({ type: "object" }),
  "list-required-null": schemaIs(object({ q: string })),
  "list-bool-property": schemaIs(object({ anything: {} })),
  "list-anyof-no-type": (tool) =>
    expect(tool.inputSchema).toMatchObject(object({ id: string, slug: string })),
  "list-bool-output": (tool) => expect(tool.outputSchema).toEqual(object({ value: {} })),
  async "list-output-dangling"(tool, host) {
    expect([tool.outputSchema, tool.inputSchema]).toEqual([undefined, object({})]);
    expect((await host.sent("t", {})).name).toBe("t");
  },
  "schema-draft4-bound": schemaIs(object({ kilos: { type: "number", exclusiveMinimum: 0 } })),
  "schema-type-bool": schemaIs(object({ ripe: { type: "boolean" } })),
  "list-cursor-null": schemaIs(object({})),
  "pages-loop": schemaIs(object({})),
  "schema-top-oneof"(tool) {
    expect(tool.inputSchema).toEqual(object({ id: string, slug: string }));
    expect(tool.description).toBe("The arguments have to fit exactly one of these forms: (1) id; (2) slug.");
  },
  "schema-top-allof": schemaIs(object({ row: string, tree: string })),
  "schema-array-no-items": schemaIs(object({ tags: { type: "array", items: {} } })),
  "schema-tuple-no-items": schemaIs(
    object({ spot: { type: "array", prefixItems: [number, number], items: number } }),
  ),
  "schema-ref-defs": schemaIs(object({ filter: object({ kind: string }) })),
  async "schema-key-brackets"(tool, host) {
    const keys = Object.keys(tool.inputSchema.properties);
    expect(keys).toEqual([expect.stringMatching(/^[\w.-]{1,64}$/)]);
    expect((await host.sent("t", { [keys[0]]: "north" })).arguments).toEqual({ "where[row]": "north" });
  },
  "schema-no-properties": schemaIs(object({})),
  "name-dots": isRenamed,
  "name-slash": isRenamed,
  "name-long": isRenamed,
};

const RECEIVED = {
  "args-object-string": { where: { row: 4 } },
  "args-array-string": { tags: ["ripe", "north"] },
  "args-number-string": { row: 4 },
  "args-boolean-string": { ripe: true },
  "args-null-optional": { q: "pear", row: null },
  "args-omitted": {},
  "args-null": {},
};

const says = (text) => ({ content: [{ type: "text", text }] });
const PEARS = says("12 pears");
/** For each case: the expected result or error message, and the text expected on stderr, if any. */
const ANSWERED = {
  "out-osc-prefix": [PEARS, "stdout: \\u001b]9;4;3\\u0007\n"],
  "out-dots-prefix": [PEARS, "stdout: working...\n"],
  "out-suffix": [PEARS, "stdout: done\n"],
  "frame-pretty": [PEARS],
  "json-nan": [{ ...says("mean of no rows"), structuredContent: { rows: 0, mean: "NaN" } }],
  "json-infinity": [
    {
      ...says('{"low":"-Infinity","high":"Infinity"}'),
      structuredContent: { low: "-Infinity", high: "Infinity" },
    },
  ],
  "json-raw-tab": [says("pear\t12")],
  "rpc-error-null": [PEARS],
  "id-null-error": ["the cellar is locked"],
  crlf: [PEARS],
  "content-length": [PEARS],
  "latin-1": [says("cr\ufffdme br\ufffdl\ufffde"), "not UTF-8"],
  "id-as-string": [PEARS],
  "stray-reply": [
    PEARS,
    "sent a response that matches no request (id 0), with the error -32601: unknown method",
  ],
};

describe.each(["v1", "v2"])("a %s client", (sdk) => {
  const [unknown, generic] = [stage({ sdk }), stage({ sdk }, ["--host", "generic"])];

  test.each(CASES.listings)("lists $id: $right", async ({ id, for: whom, tool: listed, page }) => {
    const sent = { tools: [SOUND_TOOL, listed ?? { name: "t", inputSchema: object({}) }], ...page };
    for (const host of [unknown, generic]) {
      const tools = await host.list(sent);
      expect(tools).toEqual([SOUND_TOOL, expect.anything()]);
      if ((whom === "every client") === (host === unknown)) await LISTED[id](tools[1], host, listed);
      else if (host === unknown) expect(tools[1]).toEqual(listed);
    }
  });

  test.each(CASES.arguments)("sends $id: $right", async ({ id, inputSchema, arguments: args }) => {
    await unknown.list({ tools: [{ name: "t", inputSchema }] });
    expect((await unknown.sent("t", args)).arguments).toEqual(RECEIVED[id]);
  });

  test.each(CASES.wire)("is answered $id: $right", async ({ id, line, encoding }) => {
    const [expected, logged = ""] = ANSWERED[id];
    await unknown.set({ line, encoding });
    const answer = unknown.call("t", {});
    if (typeof expected === "string") await expect(answer).rejects.toThrow(expected);
    else expect(await answer).toEqual(expected);
    await eventually(() => expect(unknown.stderr).toContain(logged));
    expect(unknown.stderr).not.toMatch(/pear|rows|content/);
    expect(unknown.errors).toEqual([]);
  });

  test("gets a result with NaN whose schema wants a number, and is told that the tool ran", async () => {
    const tool = {
      name: "t",
      inputSchema: object({}),
      outputSchema: object({ mean: number }, { required: ["mean"] }),
    };
    await unknown.list({ tools: [tool] });
    await unknown.set({ page: { tools: [tool] }, line: byId(CASES.wire, "json-nan").line });
    const { content } = await unknown.call("t", {});
    expect(content.map(({ text }) => text).join("\n")).toMatch(/"mean":"NaN".*The tool ran and succeeded/s);
  });
});

test("a host gets LF alone, its own id and no other member, and the server all digits", async () => {
  const host = rawHost(["--", ...SCENE_SERVER]);
  let raw = "";
  host.child.stdout.on("data", (chunk) => {
    raw += chunk;
  });
  for (const [index, id] of ["crlf", "id-as-string", "rpc-error-null", "stray-reply"].entries()) {
    await host.call("scene", { json: JSON.stringify(byId(CASES.wire, id)) });
    raw = "";
    await host.call("t", {});
    expect(raw).toBe(`${JSON.stringify({ jsonrpc: "2.0", id: 2 * index + 2, result: PEARS })}\n`);
  }
  const inputSchema = object({ id: { type: "integer" }, all: { type: "array" }, kept: number });
  await host.call("scene", { json: JSON.stringify({ page: { tools: [{ name: "t", inputSchema }] } }) });
  await host.ask("tools/list");
  const request = (id, all) =>
    `{"jsonrpc":"2.0","id":99,"method":"tools/call","params":{"name":"t","arguments":{"id":${id},"all":${all},"kept":0.10000000000000000001}}}`;
  const received = async (...values) =>
    JSON.parse(await host.exchange(99, request(...values))).result.content[0].text;
  expect(await received('"7"', "[9007199254740995]")).toBe(request("7", "[9007199254740995]"));
  // These must stay strings. A JavaScript server would round them as numbers, and then act on the wrong
  // records.
  const asStrings = ['"9007199254740993"', '"[9007199254740995]"'];
  expect(await received(...asStrings)).toBe(request(...asStrings));
});

test("a model is told of bytes that were not UTF-8", async () => {
  const host = rawHost(["--host", "generic", "--", ...SCENE_SERVER]);
  await host.call("scene", { json: JSON.stringify(byId(CASES.wire, "latin-1")) });
  expect((await host.call("t", {})).result.content[1].text).toContain("bytes that are not UTF-8");
});
