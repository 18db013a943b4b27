import { Server } from "@modelcontextprotocol/server";
import { pipeline } from "@toolpipe/core";
import { SEEDED } from "@toolpipe/fixtures/arbitraries";
import { SOUND_TOOL } from "@toolpipe/fixtures/cases";
import { connect, makeClient } from "@toolpipe/fixtures/connect";
import { junk } from "@toolpipe/fixtures/schemas";
import { scriptedServer } from "@toolpipe/fixtures/scripted";
import { repair } from "@toolpipe/repair";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";

const object = (properties, more) => ({ type: "object", properties, ...more });
const [string, number] = [{ type: "string" }, { type: "number" }];
const KEPT = "toolpipe/invalid";

async function clientOf(sdk, answers, stages = [repair()]) {
  const onError = (error) => expect.soft(error).toBeUndefined();
  const client = pipeline(stages, { onError }).attach(makeClient({ sdk }));
  onTestFinished(() => client.close());
  await client.connect(scriptedServer(answers).transport);
  return client;
}

async function namesOnAllPages(client) {
  const names = [];
  for (let params; names.length < 50; ) {
    const { tools, nextCursor } = await client.listTools(params);
    names.push(...tools.map(({ name }) => name));
    if (nextCursor === undefined) break;
    params = { cursor: nextCursor };
  }
  return names.join("");
}

describe.each(["v1", "v2"])("a %s client", (sdk) => {
  const listed = async (page) => (await clientOf(sdk, { "tools/list": () => page })).listTools();

  test.each([
    ["none", undefined, { type: "object" }],
    ["JSON text", JSON.stringify(object({ a: string })), object({ a: string })],
    ["bare properties", { title: string, row: number }, object({ title: string, row: number })],
    ["a list of parameters", { properties: [{ name: "a", ...string }] }, object({ a: string })],
    ["a type that may be null", { type: ["object", "null"] }, { type: "object" }],
    [
      "other languages' types",
      { type: "OBJECT", properties: { a: "int", b: { type: "str | None" } } },
      object({ a: { type: "integer" }, b: { type: ["string", "null"] } }),
    ],
    [
      "PHP's empty objects",
      object({ a: [], b: { type: "array", items: [] } }),
      object({ a: {}, b: { type: "array", items: {} } }),
    ],
    [
      "nulls",
      object({ a: { ...string, enum: null, default: null }, b: null }),
      object({ a: { ...string, default: null }, b: {} }),
    ],
    [
      "draft-03's required",
      object({ a: { ...string, required: true } }),
      object({ a: string }, { required: ["a"] }),
    ],
    [
      "one required name",
      object({ a: false }, { required: "a" }),
      object({ a: { not: {} } }, { required: ["a"] }),
    ],
    [
      "numbers in strings",
      object({ a: { maxLength: "5", maximum: 3, exclusiveMaximum: false } }),
      object({ a: { maxLength: 5, maximum: 3 } }),
    ],
    [
      "moved definitions",
      object({ a: { $ref: "#/components/schemas/A" } }, { $defs: { A: string } }),
      object({ a: { $ref: "#/$defs/A" } }, { $defs: { A: string } }),
    ],
    [
      "an unknown type",
      object({ a: { type: "money" } }),
      object({ a: {} }),
      { "inputSchema/properties/a/type": "money" },
    ],
    [
      "a dead reference",
      object({ a: { $ref: "#/A" } }),
      object({ a: {} }),
      { "inputSchema/properties/a/$ref": "#/A" },
    ],
    ["no object", string, { type: "object" }, { inputSchema: string }],
  ])("gets a valid inputSchema for %s", async (_, inputSchema, expected, kept) => {
    expect((await listed({ tools: [{ name: "t", inputSchema }, SOUND_TOOL] })).tools).toEqual([
      { name: "t", inputSchema: expected, ...(kept && { _meta: { [KEPT]: kept } }) },
      SOUND_TOOL,
    ]);
  });

  test("gets what was meant of a tool's other fields, and of the page's", async () => {
    const annotations = { read_only_hint: "true", title: null, openWorldHint: "perhaps" };
    const odd = {
      name: 7,
      description: ["a"],
      input_schema: {},
      annotations,
      icons: [{ src: "a", sizes: null }],
    };
    const other = { ...SOUND_TOOL, description: "Another of that name." };
    const tools = [
      odd,
      { type: "function", function: { name: "f", parameters: {} } },
      null,
      {},
      SOUND_TOOL,
      SOUND_TOOL,
      other,
    ];
    expect(await listed({ tools, _meta: null })).toEqual({
      tools: [
        {
          name: "7",
          inputSchema: { type: "object" },
          annotations: { readOnlyHint: true },
          icons: [{ src: "a" }],
          _meta: { [KEPT]: { description: ["a"], "annotations.openWorldHint": "perhaps" } },
        },
        { name: "f", inputSchema: { type: "object" } },
        SOUND_TOOL,
      ],
      _meta: { [KEPT]: { tools: [{}, other] } },
    });
    for (const page of [
      [SOUND_TOOL],
      { tools: SOUND_TOOL },
      { tools: { sound: { inputSchema: SOUND_TOOL.inputSchema } } },
    ])
      expect((await listed(page)).tools).toEqual([SOUND_TOOL]);
  });

  test("lists a sound tool beside any other, and can call both", async () => {
    const fields = [
      "description",
      "inputSchema",
      "outputSchema",
      "annotations",
      "execution",
      "icons",
      "_meta",
    ];
    const tool = fc.record(Object.fromEntries(fields.map((field) => [field, junk])), {
      requiredKeys: ["outputSchema"],
    });
    let odd;
    const client = await clientOf(sdk, {
      "tools/list": () => ({ tools: [{ ...odd, name: "odd" }, SOUND_TOOL] }),
      "tools/call": () => ({ content: [], isError: true }),
    });
    await fc.assert(
      fc.asyncProperty(tool, async (each) => {
        odd = each;
        expect(await namesOnAllPages(client)).toBe("oddsound");
        expect(await client.callTool({ name: "odd", arguments: { a: "4" } })).toMatchObject({
          isError: true,
        });
      }),
      SEEDED,
    );
  });

  const pair = z.tuple([z.string(), z.number()]);
  const closed = { type: "array", prefixItems: [string, number], items: false };
  test.each([
    ["a zod tuple with a rest", z.toJSONSchema(z.object({ v: pair.rest(z.boolean()) })), ["a", 1, true]],
    ["a closed tuple", object({ v: closed }), ["a", 1]],
    ["a draft-07 tuple with no $schema", object({ v: { type: "array", items: [string, number] } }), ["a", 1]],
    [
      "one of two tuples",
      object({ v: { oneOf: [{ prefixItems: [string] }, { prefixItems: [number] }] } }),
      [1],
    ],
    ["an optional item", object({ v: { type: "array", contains: string, minContains: 0 } }), [1]],
    [
      "draft-04",
      object(
        { v: { minimum: 0, exclusiveMinimum: true } },
        { id: "a", $schema: "http://json-schema.org/draft-04/schema#" },
      ),
      1,
    ],
    ["an unknown dialect", object({ v: number }, { $schema: "http://json-schema.org/schema#" }), 1],
  ])("keeps an outputSchema with %s, and takes a result that fits it", async (_, outputSchema, v) => {
    const result = { content: [], structuredContent: { v } };
    const client = await clientOf(sdk, {
      "tools/list": () => ({ tools: [{ ...SOUND_TOOL, outputSchema }] }),
      "tools/call": () => result,
    });
    expect((await client.listTools()).tools[0].outputSchema.properties).toHaveProperty("v");
    expect(await client.callTool({ name: "sound" })).toEqual(result);
  });

  test("checks each tool against its own outputSchema where two have one $id", async () => {
    const tool = (type) => ({
      ...SOUND_TOOL,
      name: type,
      outputSchema: object({ v: { type } }, { $id: "urn:a:out" }),
    });
    const client = await clientOf(sdk, {
      "tools/list": () => ({ tools: [tool("string"), tool("number")] }),
      "tools/call": ({ name }) => ({ content: [], structuredContent: { v: name === "string" ? "a" : 1 } }),
    });
    await client.listTools();
    for (const name of ["string", "number"])
      expect((await client.callTool({ name })).isError).toBeUndefined();
  });

  const page = (names, nextCursor) => ({
    tools: [...names].map((name) => ({ ...SOUND_TOOL, name })),
    nextCursor,
  });
  test.each([
    ["is sound", (cursor) => (cursor ? page("c") : page("ab", "x")), "abc"],
    ["repeats its last cursor", (cursor) => page(cursor ? "c" : "ab", "x"), "abc"],
    ["goes round two pages", (cursor) => (cursor === "x" ? page("c", "y") : page("ab", "x")), "abc"],
    ["takes an empty cursor for none", () => page("ab", ""), "ab"],
    ["makes a new cursor for the same page", (cursor = "") => page("ab", `${cursor}x`), "ab"],
    ["counts in numbers", (cursor) => (cursor === 2 ? page("c", false) : page("ab", 2)), "abc"],
  ])("gets each tool once of a listing that %s, each time", async (_, pageFor, names) => {
    for (const stages of [[repair()], [repair(), repair()]]) {
      const client = await clientOf(sdk, { "tools/list": (params) => pageFor(params?.cursor) }, stages);
      expect(await Promise.all([namesOnAllPages(client), namesOnAllPages(client)])).toEqual([names, names]);
    }
  });
});

test("a stateless server's listing ends too, and a tool with a header that can't be sent stays in it", async () => {
  const header = (type) => ({ type, "x-mcp-header": "Row" });
  const inputSchema = object({ a: header("string"), b: header("integer"), c: { items: header("string") } });
  function factory() {
    const server = new Server({ name: "s", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", () => ({ tools: [{ name: "t", inputSchema }], nextCursor: "x" }));
    return server;
  }
  const cell = { sdk: "v2", era: 2026, transport: "createMcpHandler" };
  const client = await connect(cell, factory, { onServer: pipeline([repair()]) });
  onTestFinished(() => client.close());
  expect((await client.listTools()).tools.map((tool) => tool.inputSchema)).toEqual([
    object({ a: header("string"), b: { type: "integer" }, c: { items: string } }),
  ]);
});

test("a valid page is the same object", async () => {
  const outputSchema = z.toJSONSchema(z.object({ a: z.array(z.email()), b: z.enum(["c"]).nullable() }));
  const inputSchema = object({ a: object({ b: true }), c: { $ref: "#" } }, { oneOf: [{ required: ["a"] }] });
  const page = {
    tools: [{ name: "a.b", inputSchema, outputSchema, annotations: { title: "T" } }],
    nextCursor: "x",
  };
  expect(await repair().listTools({}, async () => page, {})).toBe(page);
});
