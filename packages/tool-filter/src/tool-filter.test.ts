import { budget } from "@toolpipe/budget";
import { pipeline } from "@toolpipe/core";
import { metaTools } from "@toolpipe/envelope";
import { CELLS, connectIn, defined } from "@toolpipe/fixtures/cells";
import { text } from "@toolpipe/fixtures/results";
import { forHost } from "@toolpipe/hosts";
import { memoryStore } from "@toolpipe/store";
import { toolFilter } from "@toolpipe/tool-filter";
import { describe, expect, test } from "vitest";

const NAMES = ["read_file", "list", "search", "search_v2", "write_file", "fs.move", "files__write_file"];

/** A server that lists four tools a page, and keeps the names of those that have run. */
async function served(stages, cell = CELLS[0]) {
  const ran = [];
  const tool = (name) =>
    defined(
      { description: `Does ${name}`, annotations: { readOnlyHint: /^(read|list)/.test(name) } },
      ({ length = 0 }) => {
        ran.push(name);
        return { content: [text(name + " x".repeat(length))] };
      },
    );
  const client = await connectIn(
    cell,
    pipeline(stages),
    Object.fromEntries(NAMES.map((name) => [name, tool(name)])),
  );
  async function listed(cursor) {
    const { tools, nextCursor } = await client.listTools(cursor && { cursor });
    return [...tools, ...(nextCursor ? await listed(nextCursor) : [])];
  }
  /** The text that a call gives, or its error's. */
  const call = (name, args) =>
    client.callTool({ name, arguments: args }).then(
      ({ content }) => content.map((block) => block.text).join("\n"),
      ({ message }) => message,
    );
  return { ran, listed, call, names: async () => (await listed()).map(({ name }) => name) };
}

test.each([
  [{}, NAMES],
  [{ allow: ["{read,write}_*", "search"] }, ["read_file", "search", "write_file"]],
  [{ allow: [] }, []],
  [{ deny: ["write_file", "search*"] }, ["read_file", "list", "fs.move"]],
  [{ allow: "*_file", deny: "write_*" }, ["read_file"]],
  [{ readOnly: true }, ["read_file", "list"]],
  [{ readOnly: true, allow: "*_file" }, ["read_file"]],
])("with %j, the tools that are listed are those that run", async (options, expected) => {
  const { ran, call, names } = await served([toolFilter(options)]);
  for (const name of NAMES) await call(name);
  expect(ran).toEqual(expected);
  expect(await names()).toEqual(expected);
});

test.each(CELLS)("$title, a tool is hidden, renamed or described", async (cell) => {
  const filter = toolFilter({
    deny: "write_file",
    rename: { search_v2: "search", read_file: "read" },
    describe: { read_file: "Reads", search: "Finds" },
  });
  const { ran, listed, call } = await served([filter], cell);
  for (const name of ["write_file", "read_file", "search_v2"])
    expect(await call(name)).toMatch(`Tool not found: ${name}`);
  expect([await call("read"), await call("search")]).toEqual(["read_file", "search_v2"]);
  expect(ran).toHaveLength(2);
  expect((await listed()).map(({ name, description }) => [name, description])).toEqual([
    ["read", "Reads"],
    ["list", "Does list"],
    ["search", "Finds"],
    ["fs.move", "Does fs.move"],
  ]);
});

describe.each([
  ["inside", (filter) => [metaTools(), filter]],
  ["outside", (filter) => [filter, metaTools()]],
  ["outside two", (filter) => [filter, metaTools(), metaTools()]],
])("%s a gateway", (where, stack) => {
  const options = { deny: "write_file", rename: { read_file: "read" }, describe: { read_file: "Reads" } };

  test("a hidden tool can't be called, and a renamed one only by its new name", async () => {
    const { ran, call } = await served(stack(toolFilter(options)));
    const hidden = (name) =>
      call("call_tool", where === "outside two" ? { name: "call_tool", arguments: { name } } : { name });
    for (const name of ["write_file", "read_file"]) {
      expect(await hidden(name)).toBe(`Tool not found: ${name}`);
      expect(await call(name)).toMatch("Tool not found");
    }
    await hidden(["write_file"]);
    await hidden("read");
    expect(ran).toEqual(["read_file"]);
  });

  test("a hidden tool can't be found", async () => {
    const { call } = await served(stack(toolFilter(options)));
    const ask = (name, args = {}) =>
      where === "outside two" ? call("call_tool", { name, arguments: args }) : call(name, args);
    for (const answer of [await ask("list_tools"), await ask("filter_tools", { pattern: "*_file" })]) {
      expect(answer).toContain("tools");
      expect(answer).not.toMatch(/write_file|name\W+read_file/);
    }
    expect(await ask("describe_tool", { name: "write_file" })).toBe("Tool not found: write_file");
    expect(await ask("describe_tool", { name: "read" })).toMatch(/Reads.*name\W+read\W/s);
  });
});

test.each([
  ["inside", (filter) => [forHost("generic"), filter]],
  ["outside", (filter) => [filter, forHost("generic")]],
])("%s forHost, a hidden tool's alias is no way to it", async (_, stack) => {
  const alias = (await (await served([forHost("generic")])).names()).find((name) => name.includes("move"));
  expect(alias).not.toBe("fs.move");
  const { ran, call, names } = await served(stack(toolFilter({ deny: "fs.move" })));
  await call(alias);
  await call("fs.move");
  expect(ran).toEqual([]);
  expect(await names()).not.toContain(alias);
});

test("outside a budget, the call that a note names works under an allow list and a new name", async () => {
  const filter = toolFilter({ allow: "list", readOnly: true, rename: { read_result: "more" } });
  const { call, names } = await served([filter, budget({ maxTokens: 300, store: memoryStore() })]);
  expect(await names()).toEqual(["list", "more"]);
  const [, tool, args] = /Go on with (\w+) (\{.*?\})/.exec(await call("list", { length: 5000 }));
  expect(await call(tool, JSON.parse(args))).toMatch(/x x x/);
});

test("readOnly runs nothing while the tools can't be listed, and says why", async () => {
  const broken = { name: "broken", listTools: () => JSON.parse("{") };
  const ran = [];
  await expect(
    pipeline([toolFilter({ readOnly: true }), broken], { onError() {} }).run({ name: "list" }, () =>
      ran.push(1),
    ),
  ).rejects.toThrow("failed in listTools");
  expect(ran).toEqual([]);
});

test.each([
  [{ rename: { a: "c", b: "c" } }, 'gives both "a" and "b" the name "c"'],
  [{ rename: { a: "two words" } }, 'option "rename" takes'],
  [{ describe: { a: 1 } }, 'option "describe" takes'],
  [{ deny: "a[" }, 'The glob "a[" has a stray ['],
])("%j is refused", (options, message) => {
  expect(() => toolFilter(options)).toThrow(message);
});
