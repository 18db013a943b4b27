import { budget } from "@toolpipe/budget";
import { mapContent } from "@toolpipe/core";
import { metaTools, unwrapResult } from "@toolpipe/envelope";
import { configFile, HELLO, proxied, RAW, rawHost, serverEntry, TOOLPIPE } from "@toolpipe/fixtures/cli";
import { count } from "@toolpipe/fixtures/helpers";
import { excessOn, HOSTS, noteReader } from "@toolpipe/fixtures/note-reader";
import { blob, text } from "@toolpipe/fixtures/results";
import { HOP, PREFIX, stack } from "@toolpipe/fixtures/stacks";
import { forHost, hostProfiles } from "@toolpipe/hosts";
import { mediaGate } from "@toolpipe/media-gate";
import { memoryStore } from "@toolpipe/store";
import { describe, expect, test } from "vitest";

const logOf = (lines) =>
  Array.from(
    { length: lines },
    (_, n) => `${n} ${n === lines - 9 ? "FATAL the oven is on fire" : 'INFO baked "rye"'}`,
  ).join("\n");
const PROXY = [process.execPath, TOOLPIPE, "proxy"];
const [CLAUDE, CODEX] = [HOSTS["claude-code"], HOSTS["codex-cli"]];
const cutting = (maxTokens) => budget({ maxTokens, store: memoryStore() });
const bodyOf = (answers) => answers.map(({ texts }) => texts.join("\n")).join("");

describe("through the command, a log of 2.2 MB", () => {
  const LOG = logOf(96_000);
  const line = `{"jsonrpc":"2.0","id":$ID,"result":${JSON.stringify({ content: [text(LOG)] })}}`;
  const behindHub = async () => {
    const mcpServers = { a: serverEntry([...PROXY, "--", ...RAW]), b: serverEntry(RAW) };
    return ["--config", await configFile({ mcpServers })];
  };

  test.each([
    ["with --use budget", CLAUDE, () => ["--use", "budget", "--", ...RAW], ""],
    ["behind a second proxy", CODEX, () => ["--", ...PROXY, "--use", "none,budget", "--", ...RAW], ""],
    ["behind several servers", CODEX, behindHub, "a__"],
  ])("%s has a true note, and its FATAL line is found", async (_, host, args, prefix) => {
    const reader = await noteReader(await proxied({ sdk: "v1", name: host.client }, await args()), host);
    const first = await reader.call(`${prefix}raw`, { line });
    const shown = first.texts.join().length;
    const next = reader.nextIn(first);
    expect(LOG.startsWith(first.texts.join())).toBe(true);
    expect(first.note.split("\n")[0]).toBe(
      `[Cut ${LOG.length - shown} of ${LOG.length} characters. Go on with ${prefix}read_result {"id":"${next.args.id}","offset":${shown}}]`,
    );
    expect(first.note).toContain("95992: 95991 FATAL the oven is on fire");
    expect(await reader.search(next, "fatal")).toEqual([LOG.indexOf("FATAL")]);
    const second = await reader.call(next.name, next.args);
    expect(LOG.startsWith(second.texts.join(), shown)).toBe(true);
    expect(reader.answers.map(({ result }) => excessOn(host, result))).toEqual([0, 0, 0]);
  });
});

describe("a stage between two budgets", () => {
  const LOG = logOf(3000);
  const tools = { logs: () => ({ content: [text(LOG)] }) };
  const onBody = (change) =>
    mapContent("between", (block) => (block.text.startsWith("[") ? block : text(change(block.text))));
  async function readThrough(...between) {
    const reader = await noteReader(
      await stack([forHost(), ...between, cutting(10_000)], tools, CODEX.client),
      CODEX,
    );
    const first = await reader.use("logs");
    const pages = await reader.pages(reader.nextIn(first));
    expect(reader.answers.filter(({ result }) => excessOn(CODEX, result) > 0)).toEqual([]);
    expect(first.note).toContain(` of ${LOG.length} characters`);
    return { reader, first, pages };
  }

  test.each([
    ["shortens", (body) => body.replaceAll("baked", "b")],
    ["lengthens", (body) => body.replaceAll("baked", "baked and sliced")],
    ["trims", (body) => body.trim()],
  ])("that %s the text makes the model skip no line", async (_, change) => {
    const { first, pages } = await readThrough(onBody(change), HOP);
    const numbers = new Set(
      [first, ...pages].flatMap(({ texts }) => texts.join("\n").match(/^\d+(?= [IF])/gm) ?? []),
    );
    expect(numbers.size).toBe(3000);
  });

  test("that adds a long text of its own has that kept too", async () => {
    const footer = text(`${"A long footer. ".repeat(2000)}THE END`);
    const adds = {
      name: "adds",
      result: (result, { call }) =>
        call.name === "logs" ? { ...result, content: [...result.content, footer] } : result,
    };
    const { reader, first, pages } = await readThrough(adds);
    expect(first.texts[0] + bodyOf(pages)).toBe(LOG);
    const [, name, args] = /added on the way.* with (\S+) (\{.*?\})/.exec(first.note);
    expect(bodyOf(await reader.pages({ name, args: JSON.parse(args) }))).toBe(footer.text);
  });

  test("that prefixes tools and knows nothing of notes has the note corrected", async () => {
    const prefixes = {
      name: "prefixes",
      callTool: (call, next) => next({ ...call, name: call.name.replace("shop.", "") }),
      listTools: async (params, next) => ({
        tools: (await next(params)).tools.map((tool) => ({ ...tool, name: `shop.${tool.name}` })),
      }),
    };
    const { first, pages } = await readThrough(prefixes);
    expect(first.note).toContain("Go on with shop.read_result");
    expect(bodyOf([first, ...pages])).toBe(LOG);
  });
});

test("a result is known to be cut by its mark and its note, and not by what a tool happens to say", async () => {
  const inner = await (
    await stack([cutting(100)], { logs: () => ({ content: [text(logOf(99))] }) })
  ).callTool({ name: "logs" });
  const quoting = { content: [text(logOf(999)), inner.content.at(-1)] };
  const borrowing = { content: [text(logOf(999))], _meta: inner._meta };
  for (const result of [quoting, borrowing]) {
    const reader = await noteReader(await stack([cutting(500)], { logs: () => result }), CLAUDE);
    const { result: cut } = await reader.use("logs");
    expect(cut._meta["toolpipe/cut"].total).toBe(result.content.map((block) => block.text).join("\n").length);
  }
});

test("a text that was too large for one message keeps its own figures behind a budget", async () => {
  const long = logOf(480_000);
  const client = await stack([cutting(1000), HOP, forHost()], { logs: () => ({ content: [text(long)] }) });
  const { content } = await client.callTool({ name: "logs" });
  const [, hidden, total] = /^\[Cut (\d+) of (\d+) characters\.\]/.exec(content.at(-1).text).map(Number);
  const start = content.find((block) => block.text?.startsWith("0 INFO")).text;
  expect([total, long.startsWith(start)]).toEqual([long.length, true]);
  expect(total - hidden - start.length).toBeLessThan(400);
  const [uri] = /toolpipe:\S+\?part=1/.exec(content.at(-1).text);
  expect(atob((await client.readResource({ uri })).contents[0].blob.slice(0, 8))).toBe("0 INFO");
});

test("what stood beside such a text is not lost to the budget", async () => {
  const beside = logOf(999);
  const tools = { logs: () => ({ content: [text(logOf(480_000)), text(beside)] }) };
  const reader = await noteReader(await stack([cutting(1000), HOP, forHost()], tools), CLAUDE);
  const [, name, args] = /The rest is cut too; read it with (\S+) (\{.*?\})/.exec(
    (await reader.use("logs")).note,
  );
  expect(bodyOf(await reader.pages({ name, args: JSON.parse(args) }))).toBe(beside);
});

describe.each([
  ["forHost outside the gateway", () => [forHost(), metaTools()]],
  ["forHost a hop before it", () => [forHost(), PREFIX, metaTools()]],
  ["forHost inside it", () => [metaTools(), HOP, forHost()]],
  ["forHost outside two of them", () => [forHost(), metaTools(), HOP, metaTools()]],
])("through call_tool, with %s,", (name, layers) => {
  const rows = Array.from({ length: 40 }, (_, n) => ({ n, name: `row-${n}-` }));
  const pdf = blob({ blob: Buffer.from(`%PDF-1.4\n${"menu ".repeat(40_000)}`).toString("base64") });
  const tools = {
    logs: () => ({ content: [text(logOf(5000))] }),
    rows: () => ({ content: [text(JSON.stringify({ rows }))], structuredContent: { rows } }),
    menu: () => ({ content: [text("The menu"), pdf] }),
  };
  const isNested = name.endsWith("two of them");
  const unwrapped = ({ result }) => unwrapResult(isNested ? unwrapResult(result) : result);
  async function use(host, tool) {
    const reader = await noteReader(await stack(layers(), tools, host.client), host);
    const answer = await (isNested
      ? reader.call("call_tool", { name: "call_tool", arguments: { name: tool } })
      : reader.use(tool));
    return { reader, answer };
  }

  test("read_result pages the tool's own text", async () => {
    const { reader, answer } = await use(CODEX, "logs");
    expect(bodyOf([answer, ...(await reader.pages(reader.nextIn(answer)))])).toBe(logOf(5000));
    expect(unwrapped(answer).content).toEqual([text(answer.texts[0]), text(answer.note)]);
  });

  test.each(Object.keys(HOSTS))("%s gets the rows once", async (host) => {
    expect(count((await use(HOSTS[host], "rows")).answer.texts.join(), "row-7-")).toBe(1);
  });

  test("a PDF is a block where the host takes one, else a placeholder, and never text", async () => {
    const [taken, withheld] = await Promise.all(
      [CLAUDE, CODEX].map(async (host) => (await use(host, "menu")).answer),
    );
    expect(taken.result.content.at(-1).resource).toEqual(pdf.resource);
    expect(unwrapped(taken).content).toEqual(tools.menu().content);
    expect(withheld.texts[1]).toMatch(/^\[resource withheld: application\/pdf, .*toolpipe:\/\/store/);
    for (const { texts } of [taken, withheld]) expect(texts.join().length).toBeLessThan(1000);
  });
});

describe("outside metaTools", () => {
  const tools = { logs: () => ({ content: [text(logOf(999)), blob()], structuredContent: { lines: 999 } }) };
  const viaGateway = (client, name, args) =>
    client.callTool({ name: "call_tool", arguments: { name, arguments: args } });

  test("budget leaves a whole envelope, and answers read_result through call_tool too", async () => {
    const client = await stack([budget({ maxBytes: 3000, store: memoryStore() }), metaTools()], tools);
    const outer = await viaGateway(client, "logs");
    const { content, structuredContent } = unwrapResult(outer);
    expect([structuredContent, logOf(999).startsWith(content[0].text)]).toEqual([{ lines: 999 }, true]);
    const next = JSON.parse(/read_result (\{.*?\})/.exec(content.at(-1).text)[1]);
    const page = await viaGateway(client, "read_result", next);
    expect(logOf(999).startsWith(unwrapResult(page).content[0].text, content[0].text.length)).toBe(true);
    for (const result of [outer, page]) expect(JSON.stringify(result).length).toBeLessThanOrEqual(3000);
  });

  test("mediaGate gates a blob in the envelope", async () => {
    const outer = await viaGateway(await stack([mediaGate({ maxBytes: 9 }), metaTools()], tools), "logs");
    expect(unwrapResult(outer).content[1].text).toMatch(/^\[resource withheld: application\/pdf/);
  });
});

describe("large integers, through the command,", () => {
  async function answer(client, result, args = [], tool = "raw") {
    const host = rawHost([...args, "--", ...RAW]);
    await host.ask("initialize", { ...HELLO, clientInfo: { name: client, version: "1" } });
    const line = `{"jsonrpc":"2.0","id":$ID,"result":${result}}`;
    return host.line("tools/call", { name: tool, arguments: { line } });
  }
  const halves = (inText, structured) =>
    `{"content":[{"type":"text","text":"{\\"id\\":${inText}}"}],"structuredContent":{"id":${structured}}}`;
  const [EXACT, ROUNDED] = ["1234567890123456789", "1234567890123456800"];

  test.each([CODEX.client, CLAUDE.client])(
    "reach %s from a text whose structured copy is rounded",
    async (client) => {
      expect(JSON.parse(await answer(client, halves(EXACT, ROUNDED))).result).toEqual({
        content: [text(`{"id":${EXACT}}`)],
      });
    },
  );

  test("reach a host that shows the text, from structured content whose text is rounded", async () => {
    const { content } = JSON.parse(await answer(HOSTS["gemini-cli"].client, halves(ROUNDED, EXACT))).result;
    expect(content.at(-1)).toEqual(text(`{"id":${EXACT}}`));
  });

  test("leave a result alone whose halves agree, for a host that shows the text", async () => {
    expect(await answer(HOSTS["gemini-cli"].client, halves(EXACT, EXACT))).toContain(halves(EXACT, EXACT));
  });

  test.each(["claude-code", "vscode", "qwen-code", "cline-cli", "cursor"])(
    "reach the model on %s in a text, since the host would round them in structured content",
    async (host) => {
      const client = hostProfiles[host].clients[0].replace("*", "");
      const beside = `{"content":[{"type":"text","text":"Found"}],"structuredContent":{"ids":[{"id":${EXACT}}]}}`;
      for (const result of [halves(EXACT, EXACT), beside]) {
        const { content, structuredContent } = JSON.parse(await answer(client, result)).result;
        expect(content.at(-1).text).toContain(`{"id":${EXACT}}`);
        // Cursor keeps the structured content, since it is not known whether it shows that or the text.
        expect(structuredContent !== undefined).toBe(host === "cursor");
      }
    },
  );

  test("come out of an envelope, also where they round to one double", async () => {
    const envelope = `{"isError":false,"content":[],"structuredContent":[${EXACT},${EXACT.replace(/9$/, "8")}]}`;
    const mcp = await answer(
      "a program",
      JSON.stringify({ content: [text(envelope)] }),
      ["--use", "none,envelope"],
      "call_tool",
    );
    expect(mcp).toContain(`"structuredContent":[${EXACT},${EXACT.replace(/9$/, "8")}]`);
  });
});
