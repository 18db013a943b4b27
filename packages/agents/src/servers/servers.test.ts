import {
  MCPServerSSE,
  MCPServerStdio,
  MCPServerStreamableHttp,
  mcpToFunctionTool,
} from "@toolpipe/agents/servers";
import { pipeline } from "@toolpipe/core";
import { httpHandler, listen, script } from "@toolpipe/fixtures/connect";
import { RICH, text } from "@toolpipe/fixtures/results";
import { ITEMS, tableServer } from "@toolpipe/fixtures/table-server";
import { structuredMerger } from "@toolpipe/structured-merger";
import { describe, expect, onTestFinished, test } from "vitest";

async function open(transport, options = {}, onRequest = (_) => {}) {
  let server;
  if (transport === "stdio") {
    server = new MCPServerStdio({
      command: process.execPath,
      args: [script("table-server.js"), "--stdio"],
      ...options,
    });
  } else {
    const handler = httpHandler({ sdk: "v1", transport }, tableServer);
    const { url, close } = await listen(
      (request, response) => onRequest(request) ?? handler(request, response),
    );
    onTestFinished(close);
    server = new (transport === "sse" ? MCPServerSSE : MCPServerStreamableHttp)({
      url: url.href,
      ...options,
    });
  }
  onTestFinished(() => server.close());
  await server.connect();
  return server;
}

describe.each(["stdio", "http", "sse"])("over %s", (transport) => {
  test.each([true, false, undefined])(
    "the whole table holds with useStructuredContent %s",
    async (useStructuredContent) => {
      const server = await open(
        transport,
        useStructuredContent === undefined ? {} : { useStructuredContent },
      );
      const tools = (await server.listTools()).slice(0, 3).map((tool) => mcpToFunctionTool(tool, server));
      const outputs = (args) => Promise.all(tools.map((tool) => tool.invoke(args)));
      const [a, b] = ITEMS;
      const off = [[], a, [a, b]];
      expect(await outputs({})).toEqual(off);
      for (const structured of [{ n: 1 }, {}]) {
        expect(await outputs({ structured })).toEqual(
          useStructuredContent ? [structured, [a, structured], [a, b, structured]] : off,
        );
      }
    },
  );

  test("lists all pages, gives the whole result, runs its pipeline, and connects again", async () => {
    const server = await open(transport, { pipeline: pipeline([structuredMerger()]) });
    expect((await server.listTools()).map(({ name }) => name)).toEqual([
      "none",
      "one",
      "several",
      "rich",
      "meta",
    ]);
    expect(await server.callTool("rich")).toEqual({ ...RICH, isError: true });
    expect((await server.callTool("meta", null, { _meta: { mine: 1 } }))._meta).toEqual({ mine: 1 });
    await server.close();
    await expect(server.callTool("none")).rejects.toThrow("is not connected; call connect() first");
    await Promise.all([server.connect(), server.connect()]);
    expect((await server.callTool("none", { structured: { n: 1 } })).content).toEqual([text('{"n":1}')]);
  });
});

test("transport options reach the transport, and close ends the session", async () => {
  const seen = [];
  const server = await open(
    "http",
    { requestInit: { headers: { "x-shop": "bakery" } } },
    ({ method, headers }) => void seen.push(`${method} ${headers["x-shop"]}`),
  );
  await server.close();
  expect(seen).toEqual(expect.arrayContaining(["POST bakery", "DELETE bakery"]));
});

test("invoke takes a model's JSON text too", async () => {
  const server = await open("http", { useStructuredContent: true });
  const tool = mcpToFunctionTool((await server.listTools())[0], server);
  expect(tool).toMatchObject({ name: "none", description: "", parameters: { type: "object" } });
  expect([await tool.invoke('{"structured":{"n":1}}'), await tool.invoke("")]).toEqual([{ n: 1 }, []]);
  await expect(tool.invoke("{cut")).rejects.toThrow('The arguments of "none" must be a JSON object');
});

test("a server that can't start says why, and is not left connected", async () => {
  const server = new MCPServerStdio({ command: "toolpipe-no-such-command" });
  await expect(server.connect()).rejects.toThrow("ENOENT");
  await expect(server.listTools()).rejects.toThrow('"toolpipe-no-such-command" is not connected');
});

test.each([
  [() => new MCPServerStdio({}), 'MCPServerStdio: option "command" takes a string'],
  [
    () => new MCPServerSSE({ url: "localhost:3000" }),
    'MCPServerSSE: option "url" takes an http or https URL',
  ],
  [
    () => new MCPServerStdio({ command: "a", pipeline: [] }),
    'option "pipeline" takes the result of pipeline',
  ],
  [
    () => new MCPServerStdio({ command: "a", useStructuredContent: 1 }),
    'option "useStructuredContent" takes true or false',
  ],
])("options are checked: %#", (make, message) => {
  expect(make).toThrow(message);
});
