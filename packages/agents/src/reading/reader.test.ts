import { mcpTools } from "@toolpipe/agents/ai-sdk";
import * as forLangChain from "@toolpipe/agents/langchain";
import * as forAgents from "@toolpipe/agents/openai-agents";
import { budget } from "@toolpipe/budget";
import { metaTools } from "@toolpipe/envelope";
import { rowsOf } from "@toolpipe/fixtures/long-run";
import { image, PNG, png, text } from "@toolpipe/fixtures/results";
import { stack } from "@toolpipe/fixtures/stacks";
import { standInModel } from "@toolpipe/fixtures/stand-in-model";
import { redact } from "@toolpipe/redact";
import { references } from "@toolpipe/references";
import { memoryStore } from "@toolpipe/store";
import { expect, onTestFinished, test, vi } from "vitest";

const ROWS = { rows: rowsOf(1) };
const LOG = Array.from({ length: 3000 }, (_, index) => `baked loaf ${index}`).join("\n");
const SMALL = { budget: { maxTokens: 600 } };

const serving = (results, layers = []) =>
  stack(layers, Object.fromEntries(Object.entries(results).map(([name, result]) => [name, () => result])));

/** The text that the model gets of a call. */
async function said(tools, name, args = {}) {
  const { value } = await tools[name].execute(args, {});
  return Array.isArray(value) ? value.map((item) => item.text ?? `<${item.type}>`).join("\n") : value;
}

/** Makes the call that a text's last note names, or with `query` another on that id. */
function follow(tools, shown, query) {
  const [, name, json] = [...shown.matchAll(/Go on with (\S+) (\{.*?\})/g)].at(-1);
  const args = JSON.parse(json);
  return said(tools, name, query ? { id: args.id, ...query } : args);
}

test("the model gets a start and a map, the application the whole, and a query the rest", async () => {
  const result = {
    content: [text("Before:"), image(), text("Counted")],
    structuredContent: ROWS,
    _meta: { a: 1 },
  };
  const onResult = vi.fn();
  const tools = await mcpTools(await serving({ count: result }), { ...SMALL, onResult });
  const shown = await said(tools, "count");
  expect(shown).toMatch(/^Before:\n<image-data>\nCounted\n\{"rows".*\[Cut .*\.rows\[\]\.shelf/s);
  expect(Buffer.byteLength(shown) / 3).toBeLessThanOrEqual(600);
  expect(await follow(tools, shown, { jq: ".rows[-1].name" })).toContain("loaf 1000 of step 1");
  expect(onResult.mock.calls.map(([each]) => each)).toEqual([result]);
});

test("what is for the user alone neither counts nor can be read", async () => {
  const secret = text("secret\n".repeat(3000), { annotations: { audience: ["user"] } });
  const client = await serving({
    short: { content: [secret, text("Sent")] },
    long: { content: [secret, text(LOG)], _meta: { secret: 1 } },
  });
  const tools = await mcpTools(client, SMALL);
  expect(await said(tools, "short")).toBe(await said(await mcpTools(client), "short"));
  expect(await follow(tools, await said(tools, "long"), { grep: "secret" })).toMatch(
    /^\[0 of 3001 lines match/,
  );
});

test("an error with many images keeps its marker and its limit", async () => {
  const content = [...Array.from({ length: 40 }, (_, index) => image(png(index + 1))), text(LOG)];
  const [tool] = await forAgents.mcpTools(await serving({ fail: { content, isError: true } }), SMALL);
  const parts = await tool.invoke(undefined, "{}");
  const shown = parts.map((part) => part.text ?? "").join("");
  expect(shown).toMatch(/^\[The tool reported an error.\].*baked loaf 0.*\[Cut /s);
  expect(shown.length / 3).toBeLessThanOrEqual(600);
  expect(parts.filter(({ type }) => type === "image")).toHaveLength(40);
});

test.each([
  ["no budget here, and a prefix", { prefix: "shop_" }, 900],
  ["a larger budget here", { budget: { maxTokens: 5000 }, prefix: "shop_" }, 900],
  ["a smaller budget here", { budget: { maxTokens: 900 } }, 3000],
])("a server's own notes lead through all of its text with %s", async (_, options, maxTokens) => {
  const client = await serving({ log: { content: [text(LOG)] } }, [
    budget({ maxTokens, store: memoryStore() }),
  ]);
  const tools = await mcpTools(client, options);
  expect(Object.keys(tools)).toHaveLength(2);
  let [shown, read] = [await said(tools, "shop_log" in tools ? "shop_log" : "log"), ""];
  expect(shown).toContain(` of ${LOG.length} characters`);
  for (; ; shown = await follow(tools, shown)) {
    read += shown.slice(0, shown.search(/\n\[(?:Cut|Characters) /));
    if (shown.includes("This is the end.")) break;
  }
  expect(read).toBe(LOG);
});

test("a result behind a gateway is cut inside its envelope", async () => {
  const tools = await mcpTools(
    await serving({ count: { content: [image()], structuredContent: ROWS } }, [metaTools()]),
    SMALL,
  );
  const { value } = await tools.call_tool.execute({ name: "count" }, {});
  expect(value[0].data).toBe(PNG);
  expect(await follow(tools, value[1].text, { jq: ".rows | length" })).toBe("1000");
});

test("a tool of the server's that merely has the name keeps working", async () => {
  const tools = await mcpTools(await serving({ read_result: { content: [text("mine")] } }), SMALL);
  expect(await said(tools, "read_result_2")).toBe("mine");
  expect(await said(tools, "read_result", { id: "unknown" })).toContain("That id is not");
});

test("one read_result reads for clients with stores of their own, and asks only the server that wrote a note", async () => {
  const asked = [];
  const spy = (name) => ({
    name,
    callTool(call, next) {
      asked.push(`${name} ${call.name}`);
      return next(call);
    },
  });
  const cutting = (name) => [spy(name), budget({ maxTokens: 500, store: memoryStore() })];
  const tools = {};
  for (const [name, layers] of [
    ["a", []],
    ["b", cutting("b")],
    ["c", cutting("c")],
    ["d", []],
  ]) {
    const client = await serving({ log: { content: [text(`${LOG}\nend of ${name}`)] } }, layers);
    Object.assign(
      tools,
      await mcpTools(client, { prefix: `${name}_`, budget: { maxTokens: 600, store: memoryStore() } }),
    );
  }
  for (const name of "abcd")
    expect(await follow(tools, await said(tools, `${name}_log`), { lines: "-1" })).toContain(
      `end of ${name}`,
    );
  expect(asked).toEqual(["b log", "b read_result", "c log", "c read_result"]);
});

test("the model is offered one read_result, however lists are joined", async () => {
  const model = await standInModel();
  onTestFinished(model.close);
  const [a, b] = [await serving({ log: { content: [] } }), await serving({ log: { content: [] } })];
  const joined = async ({ mcpTools }) => [
    ...(await mcpTools(a, SMALL)),
    ...(await mcpTools(b, { budget: { maxTokens: 900 }, prefix: "b_" })),
  ];
  const sdk = await import("@openai/agents");
  sdk.setTracingDisabled(true);
  const modelProvider = new sdk.OpenAIProvider({ apiKey: "none", baseURL: model.baseURL });
  const runner = new sdk.Runner({ modelProvider, toolNameCollisionPolicy: "error" });
  await runner.run(new sdk.Agent({ name: "Baker", tools: await joined(forAgents) }), "Hello");

  const { createAgent } = await import("langchain");
  const { ChatAnthropic } = await import("@langchain/anthropic");
  const chat = new ChatAnthropic({ apiKey: "none", model: "stand-in", anthropicApiUrl: model.origin });
  for (const settings of [
    { tools: await forLangChain.mcpTools([a, { client: b, prefix: "b_" }], SMALL) },
    { tools: await joined(forLangChain), middleware: [forLangChain.compactHistory({ keepImages: 6 })] },
    { tools: await joined(forLangChain), middleware: [forLangChain.mediaInUserMessages] },
    {
      tools: [
        ...new Set([
          ...(await forLangChain.mcpTools(a, SMALL)),
          ...(await forLangChain.mcpTools(b, { ...SMALL, prefix: "b_" })),
        ]),
      ],
    },
  ])
    await createAgent({ model: chat, ...settings }).invoke({ messages: ["Hello"] });
  expect(model.offered.map((tools) => tools.map(({ name }) => name).sort())).toEqual(
    Array(5).fill(["b_log", "log", "read_result"]),
  );
  expect(Object.keys(await mcpTools([a, b], SMALL))).toEqual(["log", "log_2", "read_result"]);
});

test("a store that fails costs the rest of the text, and the note says so", async () => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  const down = () => Promise.reject(new Error("down"));
  const tools = await mcpTools(await serving({ log: { content: [text(LOG)] } }), {
    budget: { maxTokens: 600, store: { put: down, get: down } },
  });
  expect(await said(tools, "log")).toMatch(/^baked loaf 0\n.*not kept, as the store is unavailable/s);
});

test("a result that was cut for the model can be passed by reference, unless it was redacted", async () => {
  const store = memoryStore();
  const results = {
    log: () => ({ content: [text(LOG)] }),
    secret: () => ({ content: [text(`${LOG} bake_1`)] }),
  };
  const save = ({ data }) => ({ content: [text(String(data === LOG))] });
  const client = await stack([references({ store }), redact({ patterns: [/bake_\d/] })], {
    ...results,
    save,
  });
  const tools = await mcpTools(client, { budget: { maxTokens: 600, store } });
  const passed = async (name) =>
    said(tools, "save", { data: `toolpipe://store/${/"id":"([\w-]+)"/.exec(await said(tools, name))[1]}` });
  expect([await passed("log"), await passed("secret")]).toEqual([
    "true",
    expect.stringContaining("not what a tool sent"),
  ]);
});
