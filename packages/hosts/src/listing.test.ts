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
  ["opencode", ["flat", "items", "keys"]],
  ["claude-ai", ["flat", "keys", "dot.ted"]],
  ["continue-cli-client", ["flat", "refs", "items", "keys", "dot.ted"]],
])("%s gets only those tools changed that it needs changed", async (client, changed) => {
  const listed = await listedFor(client, TOOLS);
  const differs = (tool, index) => JSON.stringify(tool) !== JSON.stringify(listed[index]);
  expect(TOOLS.filter(differs).map(({ name }) => name)).toEqual(changed);
});

test("a profile's listing replaces ours, and is checked", async () => {
  const profiles = { "continue-cli": { listing: {} } };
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
