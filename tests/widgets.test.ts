import { budget } from "@toolpipe/budget";
import { pipeline } from "@toolpipe/core";
import { connect, makeClient } from "@toolpipe/fixtures/connect";
import { through } from "@toolpipe/fixtures/helpers";
import { image, png, text } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { forHost } from "@toolpipe/hosts";
import { memoryStore } from "@toolpipe/store";
import { describe, expect, onTestFinished, test, vi } from "vitest";

const RENDERS = {
  extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } },
};
const WIDGET = { _meta: { ui: { resourceUri: "ui://chart" } } };
const FOR_THE_APP = { _meta: { ui: { visibility: ["app"] } } };
const SMALL = { content: [text("A chart")], structuredContent: { points: [1, 2] } };
const LARGE = { content: [text("A chart")], structuredContent: { points: Array(400_000).fill(1234) } };
const LONG = { content: [text("A line\n".repeat(50_000))], structuredContent: { points: [1, 2] } };

describe.each([
  { sdk: "v1", api: "Server" },
  { sdk: "v2", api: "Server", era: 2026 },
])("on SDK $sdk", (cell) => {
  /**
   * Connects a client to a server whose tools all return `result`, and returns a function that calls a tool.
   */
  async function open(name, capabilities, definitions, result, pipe = forHost()) {
    const tools = Object.fromEntries(
      Object.entries(definitions).map(([tool, definition]) => [
        tool,
        Object.assign(() => result, { definition }),
      ]),
    );
    const client = makeClient({ ...cell, name }, { capabilities });
    await connect(cell, () => makeServer({ ...cell, pageSize: 1 }, tools), { onServer: pipe, client });
    onTestFinished(() => client.close());
    await client.listTools();
    return (tool) => client.callTool({ name: tool });
  }

  test.each(["claude-code", "Visual Studio Code"])(
    "%s, declaring no widgets, gets a widget's tool like any other",
    async (name) => {
      const call = await open(name, {}, { chart: WIDGET, more: FOR_THE_APP }, SMALL);
      for (const tool of ["chart", "more"]) {
        const { content, structuredContent } = await call(tool);
        expect([content, structuredContent]).toEqual([
          [text("A chart"), text('{"points":[1,2]}')],
          undefined,
        ]);
      }
    },
  );

  test.each([
    ["Visual Studio Code", WIDGET],
    ["claude-ai", { _meta: { "ui/resourceUri": "ui://chart" } }],
    ["claude-code", { _meta: { "openai/outputTemplate": "ui://chart" } }],
  ])("%s, declaring them, gets the data of all of that server's tools whole", async (name, definition) => {
    const call = await open(name, RENDERS, { plain: {}, chart: definition }, LARGE);
    for (const tool of ["plain", "chart"]) {
      const { content, structuredContent } = await call(tool);
      expect([content, structuredContent.points.length]).toEqual([LARGE.content, 400_000]);
    }
  });

  test("a server with none is adapted as ever, also beside one that has some", async () => {
    const alone = await open("Visual Studio Code", RENDERS, { plain: {} }, SMALL);
    expect((await alone("plain")).structuredContent).toBeUndefined();
    const both = await open(
      "Visual Studio Code",
      RENDERS,
      { a__chart: WIDGET, a__plain: {}, b__plain: {} },
      SMALL,
    );
    expect((await both("a__plain")).structuredContent).toEqual(SMALL.structuredContent);
    expect((await both("b__plain")).structuredContent).toBeUndefined();
  });

  test.each([
    ["forHost", () => forHost()],
    ["budget", () => pipeline([budget({ maxTokens: 1000, store: memoryStore() })])],
    ["both", () => pipeline([forHost(), budget({ maxBytes: 200_000, store: memoryStore() })])],
  ])("%s cuts the model's text beside the data, and never a tool for the app alone", async (_, pipe) => {
    const call = await open(
      "qwen-cli-mcp-client-a",
      RENDERS,
      { chart: WIDGET, more: FOR_THE_APP },
      LONG,
      pipe(),
    );
    const { content, structuredContent, _meta } = await call("chart");
    expect(content.at(-1).text).toMatch(/^\[Cut \d+ of 350000 characters\. Go on with read_result/);
    expect([structuredContent, _meta["toolpipe/cut"].structured]).toEqual([LONG.structuredContent, "whole"]);
    expect((await call("more")).content[0].text === LONG.content[0].text).toBe(true);
  });

  test("a tool for the app alone keeps media and links that a model would not be given", async () => {
    const result = { content: [image(png(9000, 1)), { type: "resource_link", uri: "file:///a", name: "a" }] };
    const call = await open("claude-ai", RENDERS, { more: FOR_THE_APP }, result, forHost("generic"));
    expect((await call("more")).content).toEqual(result.content);
  });

  test("the server is not asked for its tools on each call", async () => {
    const listTools = vi.fn((params, next) => next(params));
    const pipe = pipeline([forHost(), { name: "counter", listTools }]);
    const call = await open("Visual Studio Code", RENDERS, { plain: {}, chart: WIDGET }, SMALL, pipe);
    await call("plain");
    listTools.mockClear();
    await Promise.all([call("plain"), call("chart")]);
    expect(listTools).not.toHaveBeenCalled();
  });
});

describe("beside a widget", () => {
  const caller = (tool) => ({
    clientCapabilities: RENDERS,
    tools: [
      { name: "tool", ...tool },
      { name: "chart", ...WIDGET },
    ],
  });

  test("a tool's data is also given as text to a host that would hide it", async () => {
    expect(await through(forHost("gemini-cli"), SMALL, caller())).toEqual({
      ...SMALL,
      content: [text("A chart"), text('{"points":[1,2]}')],
    });
  });

  test("a wrapper stays only if it is the server's own", async () => {
    const tool = {
      outputSchema: { type: "object", properties: { result: { type: "string" } }, required: ["result"] },
    };
    const prose = { content: [text("Rye")] };
    const wrapped = { ...prose, structuredContent: { result: "Rye" } };
    expect(await through(forHost("qwen-code"), prose, caller(tool))).toEqual(prose);
    expect(await through(forHost("qwen-code"), wrapped, caller(tool))).toBe(wrapped);
  });

  test("the data keeps its copy of an image that is withheld from the model", async () => {
    const data = png(9000, 1);
    const result = await through(
      forHost("claude-desktop"),
      { content: [image(data)], structuredContent: { data } },
      caller(),
    );
    expect([result.content[0].type, result.structuredContent]).toEqual(["text", { data }]);
  });

  test("the text gets the room that the data leaves", async () => {
    const result = { ...LONG, structuredContent: { pad: "x".repeat(6000) } };
    const cut = await through(budget({ maxBytes: 10_000 }), result, caller());
    expect([cut.structuredContent, JSON.stringify(cut).length <= 10_000]).toEqual([
      result.structuredContent,
      true,
    ]);
  });
});

test("where a client's capabilities are not known, its profile decides", async () => {
  const tools = [{ name: "tool", ...WIDGET }];
  expect(await through(forHost("vscode"), SMALL, { tools })).toBe(SMALL);
  expect((await through(forHost("claude-code"), SMALL, { tools })).structuredContent).toBeUndefined();
});
