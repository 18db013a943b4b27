import { diff, pipeline } from "@toolpipe/core";
import { makeClient } from "@toolpipe/fixtures/connect";
import { image, text } from "@toolpipe/fixtures/results";
import { scriptedServer } from "@toolpipe/fixtures/scripted";
import { expect, test } from "vitest";

const [a, b, c] = [text("a"), text("b"), text("c")];
const short = (before, after) => diff(before, after).map(({ kind, path }) => `${kind} ${path}`);

test.each([
  ["equal copies", [a, b], structuredClone([a, b]), []],
  ["an insertion", [a, b], [c, a, b], ["added /content/0"]],
  ["a removal", [a, b, c], [a, c], ["removed /content/1"]],
  ["a removed duplicate", [a, b, a], [b, a], ["removed /content/0"]],
  ["an edit", [a, b], [a, c], ["changed /content/1/text"]],
  ["another type", [a, image()], [a, b], ["changed /content/1"]],
  ["a move", [a, b, c], [c, a, b], ["removed /content/2", "added /content/0"]],
  [
    "a field lost from a shifted block",
    [{ ...a, _meta: {} }],
    [b, a],
    ["added /content/0", "removed /content/0/_meta"],
  ],
  ["an edit after an insertion", [a, b], [c, a, image()], ["added /content/0", "changed /content/1"]],
  ["malformed blocks", ["x", null], [null], ["removed /content/0"]],
])("content: %s", (_, before, after, changes) => {
  expect(short({ content: before }, { content: after })).toEqual(changes);
});

test.each([
  [{ _meta: { "a/b~": 1 } }, { _meta: {} }, ["removed /_meta/a~1b~0"]],
  [{ structuredContent: null }, {}, ["removed /structuredContent"]],
  [{ isError: undefined }, {}, []],
  [{ x: { a: 1, b: 2 } }, { x: { b: 2, a: 1 } }, []],
  [{ x: [1, 2] }, { x: [1, 3, 4] }, ["changed /x/1", "added /x/2"]],
  [{ x: [] }, { x: {} }, ["changed /x"]],
  [{ x: new Date(0) }, { x: new Date(1) }, ["changed /x"]],
  [JSON.parse('{"__proto__":{}}'), {}, ["removed /__proto__"]],
  [null, {}, ["changed "]],
])("%j to %j", (before, after, changes) => {
  expect(short(before, after)).toEqual(changes);
});

test("a value too deep to walk is one change", () => {
  const deep = (leaf) => JSON.parse(`${"[".repeat(50_000)}${leaf}${"]".repeat(50_000)}`);
  expect(short({ x: deep(1) }, { x: deep(2) })).toEqual(["changed "]);
});

test("changes to calls and listings go to their own listeners, and onChange hears only of results", async () => {
  const tool = (name) => ({ name, inputSchema: { type: "object" } });
  const editor = {
    name: "editor",
    callTool: (call, next) => next({ ...call, arguments: { row: 4 } }),
    async listTools(params, next) {
      const [first, , third] = (await next(params)).tools;
      return {
        tools: [
          { ...first, title: "A" },
          { ...third, inputSchema: { type: "object", required: [] } },
        ],
      };
    },
  };
  const renamer = {
    name: "renamer",
    listTools: async (params, next) => ({
      tools: (await next(params)).tools.with(0, { ...tool("z"), title: "A" }),
    }),
    // This listing is the pipeline's own.
    result: (result, context) => context.listTools().then(() => result),
  };
  const heard = { onChange: [], onCallChange: [], onListingChange: [] };
  const listeners = Object.entries(heard).map(([name, changes]) => [
    name,
    ({ middleware, kind, path, tool }) => changes.push(`${middleware} ${kind} ${path} ${tool}`),
  ]);
  const client = pipeline([renamer, editor], Object.fromEntries(listeners)).attach(makeClient({ sdk: "v2" }));
  const answers = {
    "tools/list": () => ({ tools: ["a", "b", "c"].map(tool) }),
    "tools/call": () => ({ content: [] }),
  };
  await client.connect(scriptedServer(answers).transport);
  await client.listTools();
  await client.callTool({ name: "a", arguments: { row: "4", note: null } });
  await client.close();
  expect(heard).toEqual({
    onChange: [],
    onCallChange: ["editor changed /arguments/row a", "editor removed /arguments/note a"],
    onListingChange: [
      "editor added /tools/0/title a",
      "editor removed /tools/1 b",
      "editor added /tools/1/inputSchema/required c",
      "renamer changed /tools/0/name a",
    ],
  });
});
