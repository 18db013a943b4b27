import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { pipeline } from "@toolpipe/core";
import { wrapResult } from "@toolpipe/envelope";
import { connect, makeClient } from "@toolpipe/fixtures/connect";
import { count, through } from "@toolpipe/fixtures/helpers";
import { PICTURE } from "@toolpipe/fixtures/host-results";
import { excessOn, HOSTS, noteReader } from "@toolpipe/fixtures/note-reader";
import { audio, blob, image, png, text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { forHost, hostOf } from "@toolpipe/hosts";
import { repair } from "@toolpipe/repair";
import { describe, expect, onTestFinished, test } from "vitest";

const texts = ({ content }) => content.flatMap((block) => block.text ?? []);
const types = ({ content }) => content.map(({ type }) => type);
const LINK = { type: "resource_link", uri: "file:///a.csv", name: "Prices" };
const ERROR_LINE = "[The tool reported an error.]";

/** A real client with a host's name, which has listed the one tool. */
async function clientOf(host, result, definition, pipe = forHost()) {
  const cell = { sdk: "v1", api: "Server", name: HOSTS[host].client };
  const tools = { tool: Object.assign(() => result, { definition }) };
  const client = await connect(cell, () => makeServer(cell, tools), {
    onServer: pipe,
    client: makeClient(cell),
  });
  onTestFinished(() => client.close());
  await client.listTools();
  return client;
}

test.each([
  ["claude-code", "claude-code"],
  ["OpenCode", "opencode"],
  ["kilo", "kilo"],
  ["kilo (via mcp-remote 0.1.29)", "kilo"],
  ["kilometres", undefined],
  ["qwen-cli-mcp-client-shop", "qwen-code"],
  ["@cline/core", "cline-cli"],
  ["continue-cli-client", "continue-cli"],
  ["generic", undefined],
  [undefined, undefined],
])("the client %s has the profile %s", (client, host) => {
  expect(hostOf(client)).toBe(host);
});

describe("a limit", () => {
  const lines = (number) => text(Array(number).fill("ok").join("\n"));

  test.each([
    ["claude-code", { content: [text("é".repeat(20_000) + "x".repeat(29_900))] }],
    ["claude-code", { content: [text("x".repeat(9900))], isError: true }],
    ["opencode", { content: [lines(2000)] }],
    ["opencode", { content: [text("x".repeat(45_000)), lines(1500)] }],
    ["copilot-cli", { content: [text("x".repeat(20_000))] }],
    ["qwen-code", { content: [text("é".repeat(27_000))] }],
    ["cline-cli", { content: [text("x".repeat(7800))] }],
    ["claude-desktop", { content: [text("x".repeat(149_000))] }],
  ])("of %s leaves alone what is within it (%#)", async (host, result) => {
    expect(await through(forHost(host), result)).toBe(result);
  });

  test.each([
    ["claude-code", { content: [text("x".repeat(50_001))] }],
    ["claude-code", { content: [text("x".repeat(30_000))], isError: true }],
    ["opencode", { content: [lines(2001)] }],
    ["opencode", { content: [lines(20_000)] }],
    ["kilo", { content: Array(3000).fill(text("ok")) }],
    ["copilot-cli", { content: Array(9000).fill(text("ok")) }],
    ["qwen-code", { content: [text("x".repeat(14_000))], isError: true }],
    ["cline-cli", { content: [text('"\n'.repeat(3000))] }],
    ["claude-desktop", { content: [text("x".repeat(151_000))] }],
  ])("of %s is kept by a cut and by its pages, which have the rest (%#)", async (host, result) => {
    const reader = await noteReader(await clientOf(host, result), HOSTS[host]);
    const next = reader.nextIn(await reader.use("tool"));
    const whole = texts(result).join("\n");
    const pages = await reader.pages(next);
    // Data has a short start, so there it is the first page that fills the limit.
    expect(Math.max(next.args.offset, pages[0].texts.join("").length)).toBeGreaterThan(1500);
    expect(pages.flatMap((page) => page.texts).join("") === whole.slice(next.args.offset)).toBe(true);
    expect(reader.answers.map(({ result }) => excessOn(HOSTS[host], result)).filter(Boolean)).toEqual([]);
  });

  test("is filled also where the blocks cost more together than each alone", async () => {
    const content = Array(5000).fill(text("A row of rye is on the shelf, and it is still warm."));
    const call = { name: "call_tool" };
    const { _meta } = await through(forHost("opencode"), wrapResult({ content }), { call });
    expect(_meta["toolpipe/cut"].offset).toBeGreaterThan(7000);
  });

  test("that one hop has kept needs no second cut", async () => {
    for (const host of Object.keys(HOSTS)) {
      const once = await through(forHost(host), { content: Array(9000).fill(text("A row")) });
      expect([host, (await through(forHost(host), once)) === once]).toEqual([host, true]);
    }
  });

  test("counts the line that Claude Code writes for a file", async () => {
    const { _meta } = await through(forHost("claude-code"), { content: [text("x".repeat(49_900)), blob()] });
    expect(_meta["toolpipe/cut"].hidden).toBeGreaterThan(300);
  });

  test.each([
    ["claude-code", 500_000, 110_000, false, 110_000],
    ["claude-code", 900_000, 600_000, false, 500_000],
    ["claude-code", 5000, 20_000, false, 5000],
    ["claude-code", 500_000, 20_000, true, 10_000],
    ["claude-code", "500000", 110_000, false, 50_000],
    ["claude-code", 3, 20_000, false, 1000],
    ["opencode", 500_000, 110_000, false, 51_200],
  ])("on %s, with a tool's own of %j, lets of %i characters (an error: %s) about %i pass", async (...row) => {
    const [host, asked, length, isError, passed] = row;
    const tools = [{ name: "tool", _meta: { "anthropic/maxResultSizeChars": asked } }];
    const result = await through(forHost(host), { content: [text("x".repeat(length))], isError }, { tools });
    expect(texts(result).join("").length).toBeLessThanOrEqual(passed);
    expect(texts(result).join("").length).toBeGreaterThan(passed - 300);
  });

  test("for errors alone brings read_result too", async () => {
    const pipe = forHost("cursor", { profiles: { cursor: { maxErrorChars: 2000 } } });
    const client = await clientOf("cursor", { content: [text("x".repeat(9000))], isError: true }, {}, pipe);
    const reader = await noteReader(client, HOSTS.cursor);
    expect((await reader.pages(reader.nextIn(await reader.use("tool")))).at(-1).note).toContain(
      "This is the end",
    );
  });
});

describe("an error", () => {
  const content = [text("No rye"), image(PICTURE), blob({ blob: undefined, text: "A trace" }), blob(), LINK];

  test.each([
    ["claude-code", ["image", "resource_link"]],
    ["qwen-code", ["image", "resource_link"]],
    ["opencode", []],
  ])("keeps on %s only the blocks that get through, and has text for the others", async (host, kept) => {
    const result = await through(forHost(host), { content, isError: true });
    expect([...new Set(types(result))].filter((type) => type !== "text")).toEqual(kept);
    expect(texts(result).join()).toMatch(/A trace.*resource withheld: application\/pdf/s);
    expect(result.isError).toBe(true);
  });

  test.each(["continue-cli", "copilot-cli"])("is named in the text on %s, once", async (host) => {
    const result = await through([forHost(host), forHost(host)], {
      content: [text("No rye")],
      isError: true,
    });
    expect(texts(result).filter((each) => each !== "\n")).toEqual([ERROR_LINE, "No rye"]);
  });

  test("is named there too where its data would hide the text", async () => {
    const pipe = forHost("codex-cli", { profiles: { "codex-cli": { dropsErrorFlag: true } } });
    expect(await through(pipe, { content: [], structuredContent: { code: 7 }, isError: true })).toEqual({
      content: [text(ERROR_LINE), text('{"code":7}')],
      isError: true,
    });
  });

  test("with data alone has it once on Qwen Code, and in text beside an image", async () => {
    const result = { content: [], structuredContent: { code: 7 }, isError: true };
    expect(await through(forHost("qwen-code"), result)).toBe(result);
    expect(texts(await through(forHost("qwen-code"), { ...result, content: [image()] }))).toEqual([
      '{"code":7}',
    ]);
  });
});

test("texts that a host would join are kept apart, unless they are already", async () => {
  const content = [text("1"), image(), text("2\n"), text("3"), text(""), text("4")];
  expect(texts(await through(forHost("copilot-cli"), { content })).join("")).toBe("1\n2\n3\n4");
});

test.each(["cline-cli", "continue-cli"])(
  "%s, which shows JSON, gets no _meta and no base64",
  async (host) => {
    const _meta = { secret: 1 };
    const content = [text("Rye", { _meta }), image(PICTURE, { _meta }), audio(), blob({ _meta })];
    const shown = JSON.stringify(await through(forHost(host), { content, _meta }));
    expect([/secret|iVBOR|UklGR|JVBER/.test(shown), count(shown, "withheld")]).toEqual([false, 3]);
  },
);

describe("what is empty", () => {
  test.each([[[]], [[text("")]], [[text(" \n")]]])(
    "gets a note where a host would send nothing: %j",
    async (content) => {
      for (const host of ["opencode", "copilot-cli", "codex-cli", "generic"]) {
        expect(texts(await through(forHost(host), { content }))[0]).toBe(
          "[The tool ran, and gave an empty result.]",
        );
        expect(texts(await through(forHost(host), { content, isError: true }))[0]).toBe(ERROR_LINE);
      }
      const result = { content };
      for (const host of ["claude-code", "qwen-code", undefined])
        expect(await through(forHost(host), result)).toBe(result);
    },
  );

  test("does so also if it is an image", async () => {
    const { content } = await through(forHost("gemini-cli"), { content: [image("")] });
    expect(content).toEqual([text("[image withheld: image/png, 0 bytes, the tool sent it empty]")]);
  });
});

describe("a result that doesn't fit its schema", () => {
  const schemaOf = (key) => ({
    outputSchema: { type: "object", properties: { [key]: { type: "string" } }, required: [key] },
  });

  test.each([
    "claude-code",
    "claude-desktop",
    "codex-cli",
    "vscode",
    "copilot-cli",
    "qwen-code",
    "cline-cli",
  ])("reaches %s as its prose, with no wrapper", async (host) => {
    for (const pipe of [forHost(), pipeline([forHost(), repair()])]) {
      const client = await clientOf(host, { content: [text("Rye is back")] }, schemaOf("result"), pipe);
      // Unlike `callTool`, a bare request is not checked against the schema, which Codex CLI has listed for its scripts.
      const result = await client.request(
        { method: "tools/call", params: { name: "tool" } },
        CallToolResultSchema,
      );
      expect(result).toEqual({ content: [text("Rye is back")] });
    }
  });

  test.each(["opencode", "gemini-cli", "continue-cli"])(
    "gets past the check of %s, and says that the tool ran",
    async (host) => {
      const client = await clientOf(
        host,
        { content: [text("Rye")], structuredContent: { n: 1 } },
        schemaOf("stock"),
      );
      expect(texts(await client.callTool({ name: "tool" })).join()).toMatch(
        /Rye,\{"n":1\},\[The tool ran and succeeded/,
      );
    },
  );
});

test("an image in text becomes a block for a host with a profile, up to twenty", async () => {
  const shot = png(8, 8, 5000);
  const result = { content: [text(`The page: ${shot}`)] };
  expect((await through(forHost("opencode"), result)).content[1]).toEqual(image(shot));
  expect(await through(forHost(), result)).toBe(result);
  const icons = Array.from({ length: 30 }, (_, index) => png(index + 1));
  const lifted = await through(forHost("opencode"), { content: [text(JSON.stringify(icons))] });
  expect(types(lifted).filter((type) => type === "image")).toHaveLength(20);
});

describe("the generic form", () => {
  test("has one half, and only text and common images", async () => {
    const svg = image(btoa('<svg xmlns="http://www.w3.org/2000/svg"/>'), { mimeType: "image/svg+xml" });
    const embedded = blob({ uri: "file:///a.png", mimeType: "image/png", blob: PICTURE });
    const content = [LINK, blob({ blob: undefined, text: "Notes" }), embedded, svg, audio(), blob()];
    const result = await through(forHost("generic"), { content, structuredContent: { loaves: 3 } });
    expect(Object.keys(result)).toEqual(["content"]);
    expect(result.content.filter(({ type }) => type !== "text")).toEqual([image(PICTURE)]);
    expect(texts(result).join()).toMatch(
      /a\.csv.*menu\.pdf.*Notes.*svg.*audio\/wav.*application\/pdf.*"loaves":3/s,
    );
  });

  test("has at most 20,000 bytes of text, no outputSchema, and read_result", async () => {
    const result = { content: [], structuredContent: { log: "é".repeat(30_000) } };
    const client = await clientOf("cursor", result, { outputSchema: { type: "object" } }, forHost("generic"));
    expect((await client.listTools()).tools.map(({ name, outputSchema }) => [name, outputSchema])).toEqual([
      ["tool", undefined],
      ["read_result", undefined],
    ]);
    const bytes = Buffer.byteLength(texts(await client.callTool({ name: "tool" })).join(""));
    expect([bytes > 19_000, bytes <= 20_000]).toEqual([true, true]);
  });
});
