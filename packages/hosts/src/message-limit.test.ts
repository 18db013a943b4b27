import { budget } from "@toolpipe/budget";
import { pipeline } from "@toolpipe/core";
import { HOSTS } from "@toolpipe/fixtures/note-reader";
import { deepFreeze, image, png, RICH, text } from "@toolpipe/fixtures/results";
import { stack } from "@toolpipe/fixtures/stacks";
import { forHost } from "@toolpipe/hosts";
import { mediaGate } from "@toolpipe/media-gate";
import { memoryStore } from "@toolpipe/store";
import { describe, expect, test } from "vitest";

const MiB = 2 ** 20;
const sizeOf = (value) => Buffer.byteLength(JSON.stringify(value));

async function limited(result, { store = memoryStore(), ...definition } = {}) {
  const tools = [{ name: "tool", inputSchema: { type: "object" }, ...definition }];
  const pipe = pipeline([forHost(undefined, { store })], { onError() {} });
  const out = await pipe.transform(deepFreeze(result), { call: { name: "tool" }, tools });
  expect(sizeOf(out)).toBeLessThan(10 * MiB - 65_536);
  const links = out.content.filter(({ type }) => type === "resource_link");
  const kept = await Promise.all(
    links.map(async ({ uri }) => Buffer.from((await store.get(uri.split("/").at(-1))).data)),
  );
  return { out, kept };
}

test("what fits is the same object", async () => {
  const large = { content: [text("a".repeat(4 * MiB)), image(png(1, 1, 4 * MiB))] };
  for (const result of [RICH, large]) expect((await forHost().transform(result)) === result).toBe(true);
});

test("only the media that doesn't fit goes", async () => {
  const [first, second] = [png(1, 1, 4 * MiB), png(2, 2, 4 * MiB)];
  const { out, kept } = await limited({ content: [image(first), image(second), text("Two pictures")] });
  expect(out.content.map(({ type }) => type)).toEqual(["image", "text", "resource_link", "text"]);
  expect(kept[0].toString("base64") === second).toBe(true);
});

test("a payload's copy in the structured content counts", async () => {
  const block = image(png(1, 1, 4 * MiB));
  const { out } = await limited({ content: [block], structuredContent: { content: [block] } });
  expect(out.structuredContent.content[0].data).toContain("withheld");
});

test.each(["word ", "\u0001", "語"])(
  "a long text of %j keeps its start, and the image beside it",
  async (unit) => {
    const long = unit.repeat(2 * MiB);
    const { out, kept } = await limited({
      content: [text(long), image()],
      structuredContent: { content: long },
    });
    expect(out.content[0].text).toMatch(
      new RegExp(`^${unit.repeat(9)}[^]*\\[text withheld: .* toolpipe://store/`),
    );
    expect([out.content[1], out.structuredContent.content]).toEqual([image(), out.content[0].text]);
    expect(kept.map((bytes) => bytes.toString() === long)).toEqual([true]);
  },
);

test("what the merger adds is counted", async () => {
  const { out } = await limited({
    content: [image(png(1, 1, 6.5 * MiB))],
    structuredContent: { log: "a b ".repeat(200_000) },
  });
  expect(out.structuredContent.log).toHaveLength(800_000);
});

test("very many small things go as a whole, and a client that expects a schema is told by an error", async () => {
  const result = {
    content: [text("Rows")],
    structuredContent: { rows: Array(120_000).fill("a row ".repeat(15)) },
  };
  const { out, kept } = await limited(result);
  expect([out.content[0], out.isError, out.structuredContent]).toEqual([text("Rows"), undefined, undefined]);
  expect(kept[0].toString() === JSON.stringify(result)).toBe(true);
  expect((await limited(result, { outputSchema: { type: "object" } })).out).toMatchObject({ isError: true });
});

test("the notes on a result that is too large are true of it", async () => {
  const rows = Array(60_000).fill("a row ".repeat(15));
  const json = JSON.stringify({ rows }, null, 2);
  const { out: twice } = await limited({ content: [text(json)], structuredContent: { rows } });
  expect(twice.content.at(-1).text).toContain(`[Cut ${json.length - 16_384} of ${json.length} characters.]`);
  const structuredContent = { rows: [...rows, ...rows] };
  const { out: alone } = await limited({ content: [], structuredContent });
  expect(alone.content.at(-1).text).toContain(` of ${JSON.stringify(structuredContent).length} characters.`);
  expect(JSON.stringify(alone)).not.toContain("see structuredContent");
});

test("a store that fails is named in the placeholder", async () => {
  const { out } = await limited(
    { content: [text("a ".repeat(6 * MiB))] },
    { store: memoryStore({ maxBytes: 9 }) },
  );
  expect(out.content[0].text).toContain("could not be kept, as it is too large for the store");
});

describe("on a real client that checks the listed schema", () => {
  async function call(tool, { name = "a program", store = memoryStore() } = {}) {
    const client = await stack([forHost(undefined, { store })], { tool }, name);
    await client.listTools();
    return { client, answer: client.callTool({ name: "tool" }) };
  }
  const withSchema = (data, rules) =>
    Object.assign(() => ({ content: [text("Done")], structuredContent: { data } }), {
      definition: {
        outputSchema: {
          type: "object",
          properties: { data: { type: "string", ...rules } },
          required: ["data"],
        },
      },
    });
  const DNA = "ACGT".repeat(3 * MiB);
  const BYTES = Buffer.alloc(9 * MiB, "any old bytes").toString("base64");

  test.each([
    ["a pattern", "a program", DNA, { pattern: "^[ACGT]+$" }, DNA.slice(0, 16_384)],
    ["a pattern", "gemini-cli-mcp-client", DNA, { pattern: "^[ACGT]+$" }, DNA.slice(0, 16_384)],
    ["base64", "a program", BYTES, { contentEncoding: "base64", pattern: "^[\\w+/=]+$" }, "withheld"],
  ])(
    "a string that has to match %s is shortened so that it does, for %s",
    async (_, name, data, rules, standIn) => {
      const { content, structuredContent, isError, _meta } = await (
        await call(withSchema(data, rules), { name })
      ).answer;
      expect([structuredContent.data === standIn, isError, _meta["toolpipe/cut"].structured]).toEqual([
        true,
        undefined,
        "shortened",
      ]);
      expect(JSON.stringify(content)).toMatch(
        /In the structured content:\] \[text withheld: .*toolpipe:\/\/store/,
      );
    },
  );

  test.each([{ pattern: "^[ACGT]+N$" }, { minLength: MiB }])(
    "where %j allows nothing shorter, an error says that the tool ran",
    async (rules) => {
      const { content, structuredContent, isError } = await (await call(withSchema(`${DNA}N`, rules))).answer;
      expect([content[0], structuredContent, isError]).toEqual([text("Done"), undefined, true]);
      expect(JSON.stringify(content)).toMatch(/The tool ran and succeeded.*Whole result: toolpipe:/);
    },
  );

  test.each(["message", "data"])(
    "a JSON-RPC error with 11 MB in its %s keeps its code, and is linked",
    async (field) => {
      const thrown = {
        code: -32050,
        message: "No flour",
        data: { shelf: 4 },
        [field]: "No flour. ".repeat(1_100_000),
      };
      const { client, answer } = await call(() => Promise.reject(thrown));
      const { code, message, data } = await answer.catch((error) => error);
      expect([code, data, message.length < 20_000]).toEqual([
        -32050,
        field === "data" ? undefined : { shelf: 4 },
        true,
      ]);
      const [, uri] = /Read (\S+)\?part=1 to \?part=2,/.exec(message);
      const parts = await Promise.all(
        [1, 2].map((part) => client.readResource({ uri: `${uri}?part=${part}` })),
      );
      expect(parts.map(({ contents }) => atob(contents[0].blob)).join("") === JSON.stringify(thrown)).toBe(
        true,
      );
    },
  );

  // Codex CLI checks no result against a schema, and so has them listed.
  const checking = Object.values(HOSTS).filter((host) => host !== HOSTS["codex-cli"]);
  test.each(["a program", ...checking.map(({ client }) => client)])(
    "JSON that is nested 10,000 deep in a text reaches %s",
    async (name) => {
      const deep = `{"a":${"[".repeat(10_000)}${"]".repeat(10_000)}}`;
      const tool = Object.assign(() => ({ content: [text(deep)] }), {
        definition: { outputSchema: { type: "object" } },
      });
      const { client, answer } = await call(tool, { name });
      const { content, isError } = await answer;
      expect([client.errors, isError, deep.startsWith(content[0].text)]).toEqual([[], undefined, true]);
    },
  );
});

test.each([
  ["mediaGate", () => [mediaGate({ maxBytes: 1000, store: memoryStore() })]],
  ["budget", () => [budget({ maxBytes: 1000, store: memoryStore() })]],
  ["forHost's gate", () => [forHost("claude-desktop")]],
  ["a gate inside forHost", () => [forHost(), mediaGate({ maxBytes: 1000, store: memoryStore() })]],
])(
  "an original that one message can't hold is read in the parts that the note names, after %s",
  async (_, stages) => {
    const data = png(1, 1, 8 * MiB);
    const client = await stack(stages(), { tool: () => ({ content: [image(data)] }) });
    const advice = [
      ...JSON.stringify(await client.callTool({ name: "tool" })).matchAll(
        /Read (\S+)\?part=1 to \?part=(\d+)/g,
      ),
    ];
    expect(advice.map(([, , last]) => last)).toEqual(["2"]);
    const read = async (part) =>
      Buffer.from(
        (await client.readResource({ uri: `${advice[0][1]}?part=${part}` })).contents[0].blob,
        "base64",
      );
    const whole = Buffer.concat([await read(1), await read(2)]);
    expect(whole.toString("base64") === data || whole.includes(data)).toBe(true);
    await expect(read(3)).rejects.toThrow("no part 3");
  },
);
