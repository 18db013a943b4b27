import { makeClient } from "@toolpipe/fixtures/connect";
import { scriptedServer } from "@toolpipe/fixtures/scripted";
import { forHost } from "@toolpipe/hosts";
import { expect, onTestFinished, test } from "vitest";

const object = (properties, more) => ({ type: "object", properties, ...more });
const TOOLS = [
  { name: "flat", inputSchema: object({}, { oneOf: [{ required: ["a"] }, { required: ["b"] }] }) },
  { name: "refs", inputSchema: object({ a: { $ref: "#/$defs/A" } }, { $defs: { A: { type: "string" } } }) },
  { name: "items", inputSchema: object({ a: { type: "array" } }) },
  { name: "keys", inputSchema: object({ "a[b]": {} }) },
  { name: "pattern", inputSchema: object({ a: { type: "string", pattern: "\\p{L}" } }) },
  { name: "types", inputSchema: object({ a: { type: ["object", "null"] } }) },
  { name: "enum", inputSchema: object({ a: { enum: [1, 2] } }) },
  { name: "dot.ted", inputSchema: object({}) },
];

async function listedFor(name, tools, options) {
  const client = forHost(undefined, options).attach(makeClient({ sdk: "v2", name }));
  onTestFinished(() => client.close());
  await client.connect(scriptedServer({ "tools/list": () => ({ tools }) }).transport);
  return (await client.listTools()).tools;
}

test.each([
  ["a-program", []],
  ["claude-code", ["keys"]],
  ["opencode", ["flat", "items", "keys", "pattern", "types", "enum"]],
  ["codex-mcp-client", ["flat", "items", "keys", "pattern"]],
  ["gemini-cli-mcp-client", ["flat", "items", "keys", "pattern", "types", "enum"]],
  ["copilot-cli", ["keys", "pattern", "types", "enum"]],
  ["claude-ai", ["flat", "keys", "dot.ted"]],
  ["continue-cli-client", ["flat", "refs", "items", "keys", "pattern", "types", "enum"]],
])("%s gets only those tools changed that it needs changed", async (client, changed) => {
  const listed = await listedFor(client, TOOLS);
  const differs = (tool, index) => JSON.stringify(tool) !== JSON.stringify(listed[index]);
  expect(TOOLS.filter(differs).map(({ name }) => name)).toEqual(changed);
});

const LONG = "delete_all_records_from_the_production_database_now_and_for_all_time";
const NAMES = ["a.b", "a_b", LONG];
const NAMED = NAMES.map((name) => ({ name, inputSchema: object({}) }));
const keptBy = async (client, options) =>
  (await listedFor(client, NAMED, options)).map(({ name }) => name).filter((name) => NAMES.includes(name));

test.each([
  ["claude-code", ["a_b"]],
  ["gemini-cli-mcp-client", ["a_b"]],
  ["opencode", ["a_b"]],
  ["kilo", ["a_b"]],
  ["continue-cli-client", ["a_b"]],
  ["codex-mcp-client", ["a.b", "a_b"]],
])("%s gets aliases only when they are asked for, so that its rules on names hold", async (client, kept) => {
  expect(await keptBy(client)).toEqual(NAMES);
  expect(await keptBy(client, { aliases: true })).toEqual(kept);
});

test("a host that refuses a name itself gets an alias, unless aliases are switched off", async () => {
  expect(await keptBy("claude-ai")).toEqual(["a_b"]);
  expect(await keptBy("claude-ai", { aliases: false })).toEqual(NAMES);
});

test("an alias that is not listed calls nothing", async () => {
  const [, , { name: alias }] = await listedFor("codex-mcp-client", NAMED, { aliases: true });
  const client = forHost().attach(makeClient({ sdk: "v2", name: "codex-mcp-client" }));
  onTestFinished(() => client.close());
  const handlers = {
    "tools/list": () => ({ tools: NAMED }),
    "tools/call": ({ name }) => ({ content: [{ type: "text", text: name }] }),
  };
  await client.connect(scriptedServer(handlers).transport);
  expect((await client.callTool({ name: alias })).content[0].text).toBe(alias);
});

test("a profile's listing replaces ours, and is checked", async () => {
  const profiles = { "continue-cli": { listing: {}, callTimeoutMs: Infinity } };
  expect(await listedFor("continue-cli-client", TOOLS, { profiles })).toEqual(TOOLS);
  expect(() => forHost(undefined, { profiles: { mine: { listing: { flatroot: true } } } })).toThrow(
    '"listing" of the profile "mine": unknown option "flatroot"',
  );
});

test("a host that refuses draft-07 is not given its tuples under another dialect", async () => {
  const outputSchema = object(
    { pair: { items: [{}, {}] } },
    { $schema: "http://json-schema.org/draft-07/schema#" },
  );
  const tool = { name: "t", inputSchema: object({}) };
  const profiles = { mine: { rejectsDraft07: true } };
  expect(await listedFor("mine", [{ ...tool, outputSchema }], { profiles })).toEqual([tool]);
});
