import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { budget } from "@toolpipe/budget";
import { pipeline } from "@toolpipe/core";
import { ISSUES, times } from "@toolpipe/fixtures/asking";
import { scratch } from "@toolpipe/fixtures/helpers";
import { image, png, text } from "@toolpipe/fixtures/results";
import { stack } from "@toolpipe/fixtures/stacks";
import { mediaGate } from "@toolpipe/media-gate";
import { fileStore, memoryStore } from "@toolpipe/store";
import { describe, expect, onTestFinished, test } from "vitest";

const LINES = times(5000, (index) => `line ${index + 1} "GET /a+b?c=1&d=${index % 7}" is 100% done`);
const LOG = LINES.join("\n");
const TOOLS = {
  log: () => ({ content: [text(LOG)] }),
  issues: () => ({ content: [text(JSON.stringify(ISSUES))] }),
  shot: () => ({ content: [image(png(4, 4, 3000))] }),
};

const limited = (options) => budget({ maxTokens: 2000, store: memoryStore(), ...options });

/** Calls a tool through these stages, and gives the ways to read its stored result. */
async function cut(name, stages = [limited()]) {
  const client = await stack(stages, TOOLS);
  const result = await client.callTool({ name, arguments: {} });
  const [, id] = /(?:store\/|"id":")([\w-]{22})/.exec(JSON.stringify(result));
  const read = async (uri) => (await client.readResource({ uri })).contents.map((item) => item.text);
  return {
    client,
    id,
    note: result.content.at(-1).text,
    read,
    ask: (query) => read(`toolpipe://store/${id}?${query}`),
  };
}

describe("the resource of a stored result", () => {
  test.each([
    ["log", { lines: "3000-3002" }],
    ["log", { lines: "-2" }],
    ["log", { grep: "line 30\\d\\d .*d=3", context: 1 }],
    ["log", { grep: "d=3", lines: "10-30" }],
    ["log", { search: 'e 4999 "GET /A+B?c=1&d' }],
    ["issues", { jq: '[.[] | select(.state == "closed") | .number + 1] | add' }],
  ])("answers a query on %s as the tool does: %j", async (name, query) => {
    const { client, id, ask } = await cut(name);
    const { content, isError } = await client.callTool({ name: "read_result", arguments: { id, ...query } });
    const [answer] = content.map((block) => block.text);
    expect([isError, answer]).toEqual([undefined, expect.stringMatching(/^[^[]/)]);
    const encoded = Object.entries(query).map(([key, value]) => `${key}=${encodeURIComponent(value)}`);
    const typed = Object.entries(query).map(([key, value]) => `${key}=${value}`);
    for (const written of [encoded.join("&"), typed.join("&"), new URLSearchParams(query).toString()])
      expect((await ask(written))[0]).toBe(answer);
  });

  test.each([
    [
      "grep=^line\\s1\\d+\\s.*d=0.*100%.done$&lines=15",
      ["15:", String.raw`read as grep "^line\\s1\\d+\\s.*d=0.*100%.done$", lines "15".`],
    ],
    ["search=line+4321", ["line 4321 ", 'read as search "line 4321".']],
    ["search=a+b", ["No match", 'read as search "a b". In a value, write %25 for %, %26 for &, %2B for +']],
    ["search=a%20b", ["No match", 'read as search "a b".']],
    ["search=/list?c=1&offset=20", ["No match", 'read as search "/list?c=1", offset "20".']],
    ['jq=map(select(contains("a%20b"))) | length', ["0", String.raw`contains(\"a b\")`]],
  ])("says how it has read %s", async (query, said) => {
    const answer = await (await cut("log")).ask(query);
    expect([answer[0], answer.at(-1)]).toEqual(said.map((words) => expect.stringContaining(words)));
  });

  test.each(["jq=length + 1", `jq=${encodeURIComponent('[.[0], "a b"] | length + 4999')}`])(
    "gives the answer alone to %s, which leaves no doubt",
    async (query) => expect(await (await cut("log")).ask(query)).toEqual(["5001"]),
  );

  test("leads through the whole by the addresses in its notes, in pages whose JSON is within the budget", async () => {
    const { id, read } = await cut("log", [limited({ maxTokens: 10_000 })]);
    let whole = "";
    for (let uri = `toolpipe://store/${id}?offset=0`; uri; ) {
      const [page, note] = await read(uri);
      expect(JSON.stringify([uri, uri, page, uri, note]).length).toBeLessThan(30_000);
      whole += page;
      uri = /Go on with (\S+)\]$/.exec(note)?.[1];
    }
    expect(whole).toBe(LOG);
  });

  test("cuts a long answer, whose note and map name addresses and no tool", async () => {
    const { ask, read } = await cut("issues");
    const [start, note] = await ask("jq=.[:2000]");
    expect(note).not.toContain("read_result");
    const [page] = await read(/Go on with (\S+)\]/.exec(note)[1]);
    expect(JSON.stringify(ISSUES).startsWith(start + page)).toBe(true);
    const [example] = await read(/as in (toolpipe:.*)$/m.exec(note)[1]);
    expect(JSON.parse(example)).toHaveLength(10);
  });

  test("is kept within the limit of one message, by a budget that has no other", async () => {
    const store = memoryStore();
    const { id } = await cut("issues", [limited({ store })]);
    const client = await stack([budget({ maxMessageBytes: 2 ** 18, store })], TOOLS);
    const answer = await client.readResource({ uri: `toolpipe://store/${id}?offset=0` });
    expect(JSON.stringify(answer).length).toSatisfy((length) => length > 2 ** 17 && length < 2 ** 18);
  });

  test("of a budget further in is shown within this one's limit", async () => {
    const { ask } = await cut("log", [limited({ maxTokens: 1000 }), limited({ maxTokens: 9000 })]);
    const answer = await ask("lines=1-400");
    expect([LOG.startsWith(answer[0]), answer.join().length < 3000]).toEqual([true, true]);
  });

  test.each([
    ["jq=.[", "jq: "],
    ["lines=9000", "the result has 5000 lines"],
    ["lines=1&jq=.", "can't be given together"],
    ["line=3", 'There is no query "line"'],
    ["grep=a&b=c", "An & in a value is written %26"],
    ["grep=a&grep=b", "grep is given twice"],
    ["id=other", 'There is no query "id"'],
  ])("refuses %s: a program with an error, and a model with text", async (query, cause) => {
    await expect((await cut("log")).ask(query)).rejects.toMatchObject({
      code: -32_602,
      message: expect.stringContaining(cause),
    });
    const [answer] = await (await cut("log", [limited({ readsResources: true })])).ask(query);
    expect([answer.startsWith("[The query failed.]"), answer]).toEqual([
      true,
      expect.stringContaining(cause),
    ]);
  });

  test("is not found under an unknown id, or by another caller", async () => {
    const store = memoryStore();
    const { _meta } = await pipeline([limited({ store })]).run({ name: "log" }, TOOLS.log, {
      authInfo: { token: "a", clientId: "ann", scopes: [] },
    });
    const { read } = await cut("log", [limited({ store })]);
    for (const id of ["none", _meta["toolpipe/cut"].id])
      await expect(read(`toolpipe://store/${id}?lines=1`)).rejects.toThrow("never made for this caller");
  });

  test("that is a file takes no query, with a budget or without", async () => {
    const store = memoryStore();
    const gate = mediaGate({ maxBytes: 100, store });
    for (const stages of [[gate], [gate, limited({ store })], [limited({ store }), gate]])
      await expect((await cut("shot", stages)).ask("lines=1")).rejects.toThrow("takes no query");
  });
});

test("a note names the resource only for a model that reads resources, and that address works", async () => {
  expect((await cut("log")).note).not.toContain("toolpipe://");
  const { note, read } = await cut("log", [limited({ maxTokens: 9000, readsResources: true })]);
  expect(note).toMatch(
    /^\[Cut \d+ of \d+ characters\. Go on with read_result \{"id":"[\w-]+","offset":\d+\}\]\n/,
  );
  expect((await read(/toolpipe:\S+/.exec(note)[0]))[0]).toBe(LINES.slice(0, 200).join("\n"));
});

test.each([
  ["has a changed byte", (stored) => stored.replace("line 7 ", "line 8 ")],
  ["is cut short", (stored) => stored.slice(0, 5000)],
  ["is empty", () => ""],
  [
    "has no checksum and a block of zeros",
    (stored) => stored.replace(/,"checksum":"\w+"/, "").replace("line 7 ", "\0".repeat(7)),
  ],
])("a stored result that %s is said to be damaged", async (_, damage) => {
  const directory = await scratch(onTestFinished);
  const { client, id, ask } = await cut("log", [limited({ store: fileStore({ directory }) })]);
  const file = join(directory, readdirSync(directory)[0]);
  writeFileSync(file, damage(readFileSync(file, "utf8")));
  const said = "The result can't be read: its stored copy is damaged.";
  expect(await client.callTool({ name: "read_result", arguments: { id } })).toEqual({
    content: [text(said)],
    isError: true,
  });
  await expect(ask("lines=1")).rejects.toThrow(said);
});
