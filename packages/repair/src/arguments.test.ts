import { McpServer } from "@modelcontextprotocol/server";
import { pipeline } from "@toolpipe/core";
import { SEEDED } from "@toolpipe/fixtures/arbitraries";
import { connect, makeClient } from "@toolpipe/fixtures/connect";
import { argumentsValue, inputSchema } from "@toolpipe/fixtures/schemas";
import { scriptedServer } from "@toolpipe/fixtures/scripted";
import { repair } from "@toolpipe/repair";
import Ajv from "ajv/dist/2020.js";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";

const object = (properties, more) => ({ type: "object", properties, ...more });
const [string, number, integer] = ["string", "number", "integer"].map((type) => ({ type }));
const pipe = pipeline([repair()], { onError: (error) => expect.soft(error).toBeUndefined() });

async function received(schema, args, stages = pipe) {
  let got;
  const handler = (call) => {
    got = call.arguments;
    return { content: [] };
  };
  await stages.run({ name: "t", arguments: args }, handler, { tools: [{ name: "t", inputSchema: schema }] });
  return got;
}

const tagged = (kind, v) => object({ kind: { const: kind }, v, n: number });

test.each([
  ["in a list", { type: "array", items: integer }, ["1", 2], [1, 2]],
  ["in a tuple", { prefixItems: [string, number] }, ["1", "2"], ["1", 2]],
  ["in JSON in a string", object({ a: number, b: string }), '{"a":"1","b":null}', { a: 1, b: null }],
  [
    "in an arm, beside a null",
    { anyOf: [object({ a: number, b: string }), string] },
    { a: "1", b: null },
    { a: 1, b: null },
  ],
  ["encoded twice", { type: "object" }, JSON.stringify('{"a":1}'), { a: 1 }],
  ["behind a reference", { anyOf: [{ $ref: "#/$defs/A" }, { type: "null" }] }, { a: "1" }, { a: 1 }],
  [
    "among other members",
    { additionalProperties: number, patternProperties: { "^s": string } },
    { s: "1", t: "2" },
    { s: "1", t: 2 },
  ],
  [
    "by its union's tag",
    { oneOf: [tagged("a", number), tagged("b", string)] },
    { kind: "b", v: "4", n: "5" },
    { kind: "b", v: "4", n: 5 },
  ],
  [
    "that all arms call for",
    { anyOf: [object({ v: number, n: number }), object({ n: number })] },
    { v: "4", n: "5" },
    { v: "4", n: 5 },
  ],
  ["for an enum", { enum: [1, 2] }, "2", 2],
  ["for null", { type: ["integer", "null"] }, "null", null],
  [
    "beside a pattern that can't be compiled",
    object({ a: { pattern: "\\_" }, b: number }),
    { a: "_", b: "1" },
    { a: "_", b: 1 },
  ],
  ["under a schema that is mended", { type: "bool" }, "false", false],
])("converts a value %s", async (_, x, given, expected) => {
  const schema = object({ x, other: string }, { required: ["other"], $defs: { A: object({ a: number }) } });
  expect(await received(schema, { x: given })).toEqual({ x: expected });
});

test.each([
  ["that fits as it is", { type: ["string", "number"] }, "4"],
  ["that would not fit either", { ...integer, minimum: 5 }, "4"],
  ["that is no JSON", number, "007"],
  ["that is empty", number, ""],
  ["that is a word", { type: "boolean" }, "yes"],
  ["that is a number, for a boolean", { type: "boolean" }, "1"],
  ["that is one item, for a list", { type: "array" }, "4"],
  ["that is a number, for a string", string, 4],
  ["in quotation marks", { enum: ["a"] }, '"a"'],
  ["that is null and required", string, null],
  [
    "that two arms read differently",
    { anyOf: [object({ a: number }), object({ b: number })] },
    { a: "1", b: "2" },
  ],
  ["whose digits an SDK would round", integer, "9007199254740993"],
  ["under a reference to itself", { $ref: "#/properties/x" }, "4"],
])("leaves a value %s", async (_, x, given) => {
  const args = { x: given };
  expect(await received(object({ x }, { required: ["x"] }), args)).toBe(args);
});

test("converts all arguments in one string", async () => {
  expect(await received(object({ a: number }), '{"a":"1"}')).toEqual({ a: 1 });
});

test("never touches valid arguments, and what it makes of others stays as it is", async () => {
  await fc.assert(
    fc.asyncProperty(
      inputSchema,
      fc.array(argumentsValue, { minLength: 20, maxLength: 20 }),
      async (schema, all) => {
        const fits = new Ajv({ strict: false, meta: false, validateSchema: false }).compile(schema);
        for (const args of all) {
          const before = structuredClone(args);
          const got = await received(schema, args);
          expect(args).toEqual(before);
          if (fits(args)) expect(got).toBe(args);
          else if (fits(got)) expect(await received(schema, got)).toBe(got);
        }
      },
    ),
    { ...SEEDED, numRuns: SEEDED.numRuns / 5 },
  );
});

test("a call waits for no listing, and goes by none that is out of date", async () => {
  let page;
  const server = scriptedServer({
    "tools/list": () => page,
    "tools/call": ({ arguments: args }) => ({ content: [], structuredContent: args }),
  });
  const client = pipeline([repair({ outputSchemas: "drop" })]).attach(makeClient({ sdk: "v1" }));
  onTestFinished(() => client.close());
  await client.connect(server.transport);
  const sent = async () => (await client.callTool({ name: "t", arguments: { a: "4" } })).structuredContent.a;
  expect([await sent(), server.sent("tools/list")]).toEqual(["4", []]);
  page = { tools: [{ name: "t", inputSchema: object({ a: number }) }] };
  await client.listTools();
  expect(await sent()).toBe(4);
  await server.send({ method: "notifications/tools/list_changed" });
  expect(await sent()).toBe("4");
});

test.each([[{ sdk: "v2" }], [{ sdk: "v2", era: 2026, transport: "createMcpHandler" }]])(
  "a server's own check gets the converted arguments (%j)",
  async (cell) => {
    function factory() {
      const server = new McpServer({ name: "s", version: "1" });
      const input = z.object({ row: z.int(), tags: z.array(z.string()), note: z.string().optional() });
      server.registerTool("t", { inputSchema: input }, (args) => ({ content: [], structuredContent: args }));
      return server;
    }
    const client = await connect(cell, factory, { onServer: pipe });
    onTestFinished(() => client.close());
    await client.listTools();
    const { structuredContent } = await client.callTool({
      name: "t",
      arguments: { row: "4", tags: '["a"]' },
    });
    expect(structuredContent).toEqual({ row: 4, tags: ["a"] });
  },
);

test("null reaches the server at any depth, unless it is to be dropped", async () => {
  const schema = object(
    { a: string, b: string, c: { type: ["string", "null"] }, rows: { items: object({ d: number }) } },
    { required: ["b"] },
  );
  const args = { a: null, b: null, c: null, rows: [{ d: null }] };
  expect(await received(schema, args)).toBe(args);
  expect(await received(schema, args, pipeline([repair({ nulls: "drop" })]))).toEqual({
    b: null,
    c: null,
    rows: [{}],
  });
  expect(() => repair({ nulls: true })).toThrow('option "nulls" takes one of "keep", "drop"');
});

test("what a server's SDK has parsed is left alone", async () => {
  const tool = { name: "t", inputSchema: object({ a: number, b: string }) };
  const handler = pipe.wrapHandler((args) => ({ content: [], structuredContent: args }), tool);
  expect((await handler({ a: "4", b: null }, {})).structuredContent).toEqual({ a: "4", b: null });
});
