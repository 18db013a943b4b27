// Runs the same server in each JavaScript runtime, and calls it with a real client over HTTP.
import { fileURLToPath } from "node:url";
import { McpServer } from "@modelcontextprotocol/server";
import { httpHandler, httpTransport, listen, makeClient } from "@toolpipe/fixtures/connect";
import { count } from "@toolpipe/fixtures/helpers";
import { image, png, text } from "@toolpipe/fixtures/results";
import { RUNTIMES, serveIn } from "@toolpipe/fixtures/runtimes";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";

const SERVER = fileURLToPath(new URL("runtime-server.js", import.meta.url));
const CLIENTS = [
  { sdk: "v1", era: 2025 },
  { sdk: "v2", era: 2026 },
];

const many = (make) => Array.from({ length: 8000 }, (_, id) => make(id));
const LOG = many((id) => `${id} ${id === 7777 ? "ERROR burnt" : "INFO baked"}`).join("\n");
const LONG_TEXTS = {
  YAML: many((id) => `- id: ${id}\n  state: ${id === 777 ? "burnt" : "baked"}`).join("\n"),
  HTML: `<html>${many((id) => `<h2>Tray ${id}</h2><p>${id === 777 ? "burnt" : "baked"}</p>`).join("\n")}</html>`,
  JSON: JSON.stringify({ rows: many((id) => ({ id, state: id === 7777 ? "burnt" : "sent" })) }),
  CSV: ["id,loaves", ...many((id) => `${id},${id === 7777 ? "burnt" : id}`)].join("\n"),
  "a log": LOG,
  pages: LOG.replace(/\n(?=\d+00 )/g, "\n\f"),
};
/**
 * For each query that the definition of `read_result` may offer: the arguments of a call, and a pattern that
 * its answer matches for every long text.
 */
const queriesOn = (id) => ({
  jq: [{ jq: '[.. | strings | select(test("burnt"))] | length' }, /^1$/],
  grep: [{ grep: "(?i)\\bBUR+NT\\b", context: 1 }, /burnt/],
  search: [{ search: "BURNT" }, /burnt/],
  lines: [{ lines: "1-2" }, /id|baked/],
  offset: [{ offset: 1000 }, /\d/],
  also: [{ also: [id], jq: "$results | length" }, /^2$/],
  diff: [{ diff: id }, /the same/],
  map: [{ map: true }, /Map of the whole|pages/],
});

describe.each(RUNTIMES)("$name", (runtime) => {
  const cleanUps = [];
  let server: Awaited<ReturnType<typeof serveIn>>;
  beforeAll(async () => {
    server = await serveIn(runtime, SERVER, (cleanUp) => cleanUps.unshift(cleanUp));
  });
  afterAll(async () => {
    for (const cleanUp of cleanUps) await cleanUp();
  });

  describe.each(CLIENTS)("with a $sdk client", (cell) => {
    const client = makeClient(cell);
    beforeAll(() => client.connect(httpTransport(cell, server.url)));
    afterAll(() => client.close());
    const echo = (result, name = "echo") => client.callTool({ name, arguments: { result } });
    const read = (args) => client.callTool({ name: "read_result", arguments: args });

    test("merges the halves, passes an image and links one that is too large", async () => {
      const [small, large] = [png(8, 8), png(8, 8, 200_000)];
      const { content, structuredContent } = await echo({
        content: [text("Shelf"), image(small), image(large)],
        structuredContent: { loaves: 3 },
      });
      expect(structuredContent).toEqual({ loaves: 3 });
      expect(content).toEqual(expect.arrayContaining([text("Shelf"), image(small)]));
      expect(content.at(-1).text).toBe('{"loaves":3}');
      const [uri] = /toolpipe:\/\/store\/[\w-]+/.exec(JSON.stringify(content));
      expect((await client.readResource({ uri })).contents[0].blob).toBe(large);
    });

    test("keeps the annotations that a stage has dropped", async () => {
      const annotations = { audience: ["assistant"], priority: 0.5 };
      const { content } = await echo({ content: [text("rye", { annotations })] }, "shout");
      expect(content).toEqual([text("RYE", { annotations })]);
    });

    test("forwards a traceparent and brings back the backend's _meta, or says once why it can't", async () => {
      const backend = await listen(
        httpHandler({ transport: "createMcpHandler" }, () => {
          const oven = new McpServer({ name: "oven", version: "1.0.0" });
          oven.registerTool("bake", {}, ({ mcpReq }) => {
            const seen = mcpReq._meta?.traceparent ?? "none";
            return { content: [text(seen)], _meta: { "com.example/oven": seen } };
          });
          return oven;
        }),
      );
      onTestFinished(backend.close);
      const traces = ["a", "b", "c"].map((digit) => `00-${digit.repeat(32)}-${digit.repeat(16)}-01`);
      const results = await Promise.all(
        traces.map((traceparent) =>
          client.callTool({
            name: "order",
            arguments: { backend: backend.url.href },
            _meta: { traceparent },
          }),
        ),
      );
      expect(results.map(({ content, _meta }) => [content[0].text, _meta?.["com.example/oven"]])).toEqual(
        traces.map((trace) => (runtime.asyncContext ? [trace, trace] : ["none", undefined])),
      );
      await expect.poll(() => count(server.output(), "nodejs_als")).toBe(runtime.asyncContext ? 0 : 1);
    });

    test.each(Object.entries(LONG_TEXTS))("answers each query that is offered on %s", async (kind, long) => {
      const { content, _meta } = await echo({ content: [text(long)] });
      const [note, { id }] = [content.at(-1).text, _meta["toolpipe/cut"]];
      const { tools } = await client.listTools();
      const definition = tools.find(({ name }) => name === "read_result");
      const { id: _, context, page, ...offered } = definition.inputSchema.properties;
      if (runtime.threads) expect(offered).toHaveProperty("jq");
      else expect(note + JSON.stringify(definition)).not.toMatch(/\bjq\b/);

      const named = [...note.matchAll(/read_result (\{.*\})/g)].map(([, args]) => JSON.parse(args));
      expect(named.length).toBeGreaterThan(1);
      for (const args of named) expect(await read(args)).not.toHaveProperty("isError", true);
      for (const name of Object.keys(offered)) {
        const [query, answer] = queriesOn(id)[name];
        const result = await read({ id, ...query });
        expect([result.isError, result.content[0].text]).toEqual([undefined, expect.stringMatching(answer)]);
        const uri = `toolpipe://store/${id}?${new URLSearchParams(query)}`;
        expect((await client.readResource({ uri })).contents[0].text).toMatch(answer);
      }
      if (kind === "pages") expect((await read({ id, page: 78 })).content[0].text).toContain("7777 ERROR");
    });

    test.runIf(!runtime.threads)("says why jq can't run, and what can", async () => {
      const { _meta } = await echo({ content: [text(LOG)] });
      expect(await read({ id: _meta["toolpipe/cut"].id, jq: "length" })).toMatchObject({
        isError: true,
        content: [
          text(`The query could not run, as ${runtime.obstacle ?? "this runtime has no worker threads"}.`),
          text("[Ask with grep, search, lines or offset.]"),
        ],
      });
    });
  });
});
