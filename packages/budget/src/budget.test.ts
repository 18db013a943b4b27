import { budget } from "@toolpipe/budget";
import { pipeline, when } from "@toolpipe/core";
import { textOf } from "@toolpipe/core/kit";
import * as arbitrary from "@toolpipe/fixtures/arbitraries";
import { connect } from "@toolpipe/fixtures/connect";
import { strict, through } from "@toolpipe/fixtures/helpers";
import { deepFreeze, image, MALFORMED, png, RICH, text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { memoryStore } from "@toolpipe/store";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";

const bytesOf = (result) => Buffer.byteLength(JSON.stringify(result));
const nextIn = ({ content }) => JSON.parse(/read_result (\{.*?\})/.exec(content.at(-1).text)?.[1] ?? "null");

function open(options) {
  const { answer } = strict([budget({ store: memoryStore(), ...options })]);
  return {
    answer,
    read: (args, more) => answer(undefined, { call: { name: "read_result", arguments: args }, ...more }),
  };
}

async function pagesFrom(read, start) {
  const pages = [];
  for (let next = start; next; next = nextIn(pages.at(-1))) pages.push(await read(next));
  return pages;
}

const CHARACTERS = ["a", " ", "\n", '"', "\0", "é", "東", "😀", "e\u0301", "🇩🇪", "👨‍👩‍👧"];
const longText = (units) =>
  fc
    .tuple(fc.string({ unit: fc.constantFrom(...units), minLength: 1 }), fc.integer({ min: 1, max: 400 }))
    .map(([unit, times]) => unit.repeat(times));
const words = (text) => text.split(/\b/).length;
const tokensOf =
  (count) =>
  ({ content, structuredContent }) =>
    [...content.map(textOf), JSON.stringify(structuredContent)].reduce(
      (sum, text) => sum + (text ? count(text) : 0),
      0,
    );

const budgets = fc.oneof(
  fc
    .integer({ min: 300, max: 2000 })
    .map((limit) => ({ options: { maxBytes: limit }, limit, size: bytesOf })),
  fc.integer({ min: 70, max: 500 }).map((limit) => ({
    options: { maxTokens: limit },
    limit,
    size: tokensOf((text) => Buffer.byteLength(text) / 3),
  })),
  fc
    .integer({ min: 100, max: 500 })
    .map((limit) => ({ options: { maxTokens: limit, countTokens: words }, limit, size: tokensOf(words) })),
);
const FEW = { ...arbitrary.SEEDED, numRuns: Math.ceil(arbitrary.SEEDED.numRuns / 3) };

test("the pages, joined, are the original text, and none exceeds the budget", () =>
  fc.assert(
    fc.asyncProperty(
      longText([...CHARACTERS, "\ud83e"]),
      budgets,
      async (original, { options, limit, size }) => {
        const { answer, read } = open(options);
        const result = await answer({ content: [text(original)] });
        const next = nextIn(result);
        const [rest, all] = [await pagesFrom(read, next), await pagesFrom(read, next && { id: next.id })];
        const joined = (pages) => pages.map(({ content }) => content[0].text).join("");
        expect(joined([result, ...rest])).toBe(original);
        if (next) expect(joined(all)).toBe(original);
        for (const output of [result, ...rest, ...all]) expect(size(output)).toBeLessThanOrEqual(limit);
      },
    ),
    FEW,
  ));

test("no cut is inside a character", () =>
  fc.assert(
    fc.asyncProperty(longText(CHARACTERS), async (original) => {
      const { answer, read } = open({ maxBytes: 400 });
      const result = await answer({ content: [text(original)] });
      const count = (text) => [...new Intl.Segmenter().segment(text)].length;
      const pieces = [result, ...(await pagesFrom(read, nextIn(result)))].map(
        ({ content }) => content[0].text,
      );
      expect(pieces.reduce((sum, piece) => sum + count(piece), 0)).toBe(count(original));
    }),
    { ...FEW, numRuns: 30 },
  ));

test("any result is brought within its budget, stays there, and is still an error if it was", () =>
  fc.assert(
    fc.asyncProperty(
      fc.oneof(arbitrary.result, arbitrary.anything),
      longText(CHARACTERS),
      budgets,
      async (base, long, { options, limit, size }) => {
        const content = [...(Array.isArray(base?.content) ? base.content : []), text(long)];
        const original = deepFreeze({ ...base, content });
        const { answer } = open(options);
        const result = await answer(original);
        expect(size(result)).toBeLessThanOrEqual(limit);
        expect(await answer(result)).toBe(result);
        expect(!!result.isError).toBe(!!original.isError);
      },
    ),
    arbitrary.SEEDED,
  ));

test("a result within the budget, or too malformed to measure, is the same object", async () => {
  for (const result of [RICH, ...MALFORMED])
    expect(await through(budget({ maxBytes: bytesOf(RICH) }), result)).toBe(result);
});

test("the lowest priority goes first, and the blocks keep their order", async () => {
  const block = (letter, priority) =>
    text(letter.repeat(300), priority === undefined ? {} : { annotations: { priority } });
  const content = [block("a", 0), block("b"), block("c", 1), block("d", 0.4)];
  const { answer, read } = open({ maxTokens: 300 });
  const result = await answer({ content });
  expect(result.content.slice(0, -1)).toEqual([
    content[1],
    content[2],
    { ...content[3], text: expect.stringMatching(/^d{100,299}$/) },
  ]);
  expect((await pagesFrom(read, nextIn(result))).map((page) => page.content[0].text).join("")).toBe(
    content.map(({ text }) => text).join("\n"),
  );
});

test("media counts in bytes and not in tokens", async () => {
  const content = [image(png(4, 4, 3000)), text("a".repeat(3000))];
  expect((await open({ maxTokens: 100 }).answer({ content })).content[0]).toBe(content[0]);
  expect((await open({ maxBytes: 3500 }).answer({ content })).content).toEqual([
    content[1],
    text(expect.stringContaining("Whole result: toolpipe://store/")),
  ]);
});

test("a result that loses only its structured content says so, and its mark too", async () => {
  const structuredContent = { rows: "a".repeat(900) };
  const { content, _meta } = await open({ maxTokens: 400 }).answer({
    content: [text(JSON.stringify(structuredContent))],
    structuredContent,
  });
  expect(content).toEqual([
    text(JSON.stringify(structuredContent)),
    text(
      expect.stringMatching(
        /^\[No text was cut, only the structured content\. Whole result: toolpipe:\S+\]$/,
      ),
    ),
  ]);
  expect(_meta["toolpipe/cut"]).toMatchObject({ hidden: 0, structured: "gone" });
});

test("a mark that is not sound is taken for no mark", async () => {
  const mark = { note: "[Cut", total: 5, offset: 1, spans: [[0, "a"]] };
  const result = { content: [text("a".repeat(999)), text("[Cut")], _meta: { "toolpipe/cut": mark } };
  expect((await open({ maxTokens: 100 }).answer(result))._meta["toolpipe/cut"].total).toBe(1004);
});

describe("read_result", () => {
  const LOG = Array.from(
    { length: 500 },
    (_, line) => `line ${line}: ${line % 50 === 7 ? "Burnt (a.*)" : "fine"}`,
  ).join("\n");
  async function cutLog(options, more) {
    const peer = open({ maxBytes: 700, ...options });
    return { ...peer, ...nextIn(await peer.answer({ content: [text(LOG)] }, more)) };
  }

  test("cuts at the end of a line", async () => {
    expect(LOG[(await cutLog()).offset - 1]).toBe("\n");
  });

  test.each([300, 700, 7000])("finds every match of plain text, within %i bytes a time", async (maxBytes) => {
    const { read, id } = await cutLog({ maxBytes });
    const offsets = [];
    for (let offset = "0"; offset; ) {
      const found = await read({ id, offset, search: "burnt (a.*)" });
      expect(bytesOf(found)).toBeLessThanOrEqual(maxBytes);
      offsets.push(...[...found.content[0].text.matchAll(/^(\d+): /gm)].map(([, at]) => Number(at)));
      offset = /again with offset (\d+)/.exec(found.content.at(-1).text)?.[1];
    }
    expect(offsets).toEqual([...LOG.matchAll(/Burnt/g)].map(({ index }) => index));
  });

  test.each([
    [{ id: "unknown" }, "not one of this server's"],
    [{ id: 3 }, "id must be"],
    [{ offset: -1 }, "offset must be"],
    [{ offset: 1e6 }, `past the end: the result has ${LOG.length} characters`],
    [{ search: 1 }, "search must be"],
  ])("%j is an error that says why", async (args, message) => {
    const { read, id } = await cutLog();
    expect(await read({ id, ...args })).toEqual({
      content: [text(expect.stringContaining(message))],
      isError: true,
    });
  });

  test("takes a result from the store once for all its pages, and no longer than the store has it", async () => {
    const store = memoryStore({ ttlMs: 60_000 });
    const get = vi.spyOn(store, "get");
    const { read, id } = await cutLog({ store });
    expect([(await pagesFrom(read, { id })).length > 9, get.mock.calls.length]).toEqual([true, 1]);
    vi.setSystemTime(Date.now() + 60_001);
    onTestFinished(() => vi.useRealTimers());
    expect((await read({ id })).content[0].text).toContain("has expired");
  });

  test("reads only its caller's results", async () => {
    const as = (token) => ({ authInfo: { token, clientId: "app", scopes: [] } });
    const { read, id } = await cutLog({}, as("ann"));
    expect([(await read({ id }, as("ann"))).isError, (await read({ id }, as("bob"))).isError]).toEqual([
      undefined,
      true,
    ]);
  });
});

test("without a store, or with one that fails, the note says that the rest is gone", async () => {
  const noteWith = async (store) =>
    (
      await pipeline([budget({ maxBytes: 300, store })], { onError() {} }).transform({
        content: [text("a".repeat(999))],
      })
    ).content[1].text;
  expect(await noteWith()).toMatch(/^\[Cut \d+ of 999 characters; not kept, as there is no store.\]$/);
  expect(await noteWith(memoryStore({ maxBytes: 1 }))).toContain(
    "not kept, as it is too large for the store",
  );
});

describe.each([{ sdk: "v1" }, { sdk: "v2", era: 2026, transport: "createMcpHandler" }])(
  "on a $sdk server",
  (cell) => {
    const rows = Array.from({ length: 300 }, (_, n) => ({ n }));
    const outputSchema = { type: "object", required: ["rows"] };
    const table = (result) => Object.assign(() => result, { definition: { outputSchema } });
    const tools = {
      large: table({ content: [], structuredContent: { rows } }),
      small: table({ content: [text("a".repeat(5000))], structuredContent: { rows: [] } }),
      ...Object.fromEntries(
        ["c", "d", "e"].map((name) => [name, table({ content: [], structuredContent: { rows } })]),
      ),
    };
    async function serve(stages) {
      const client = await connect(cell, () => makeServer({ ...cell, api: "Server" }, tools), {
        onServer: pipeline(stages),
      });
      onTestFinished(() => client.close());
      const listed = [];
      for (
        let page = await client.listTools();
        page;
        page = page.nextCursor && (await client.listTools({ cursor: page.nextCursor }))
      )
        listed.push(...page.tools);
      return { client, listed, read: (args) => client.callTool({ name: "read_result", arguments: args }) };
    }
    const cutting = (maxBytes = 1000) => budget({ maxBytes, store: memoryStore() });

    test("structured content stays whole or moves into the pages, and no listed schema minds", async () => {
      const { client, listed, read } = await serve([cutting()]);
      expect(listed.map(({ name, outputSchema }) => [name, outputSchema])).toEqual(
        [...Object.keys(tools), "read_result"].map((name) => [name, undefined]),
      );
      expect((await client.callTool({ name: "small" })).structuredContent).toEqual({ rows: [] });

      const result = await client.callTool({ name: "large" });
      expect(result.structuredContent).toBeUndefined();
      const pages = [result, ...(await pagesFrom(read, nextIn(result)))];
      expect(JSON.parse(pages.map(({ content }) => content[0].text).join(""))).toEqual({ rows });
      const [{ blob }] = (
        await client.readResource({ uri: /toolpipe:[^\]]+/.exec(result.content[1].text)[0] })
      ).contents;
      expect(JSON.parse(atob(blob))).toEqual(tools.large());
    });

    test("two budgets share one read_result, and when() leaves other tools their schemas", async () => {
      const { client, listed, read } = await serve([
        when("large", cutting(2000)),
        when(["large", "small"], cutting()),
      ]);
      expect(listed.filter(({ outputSchema }) => !outputSchema).map(({ name }) => name)).toEqual([
        "large",
        "small",
        "read_result",
      ]);
      expect((await read(nextIn(await client.callTool({ name: "small" })))).content[0].text).toMatch(/^a+$/);
    });
  },
);

test.each([
  [{}, 'give the option "maxTokens" or "maxBytes"'],
  [{ maxBytes: 100 }, /option "maxBytes" takes at least 2\d\d, to hold the note/],
  [{ maxTokens: 100, countTokens: (text) => text.length }, 'option "maxTokens" takes at least'],
  [{ maxTokens: 100, countTokens: async () => 1 }, "countTokens must return a number"],
  [{ maxTokens: 100, store: memoryStore }, 'option "store" takes a store'],
])("options are checked: %#", (options, message) => {
  expect(() => budget(options)).toThrow(message);
});
