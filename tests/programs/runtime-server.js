// An MCP server with `forHost` and four other middleware, which runtimes.test.ts starts in each JavaScript
// runtime. It uses only APIs that all of them have.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { annotationPreserver } from "@toolpipe/annotation-preserver";
import { pipeline } from "@toolpipe/core";
import { forHost } from "@toolpipe/hosts";
import { mediaGate } from "@toolpipe/media-gate";
import { metaForwarder } from "@toolpipe/meta-forwarder";
import { memoryStore } from "@toolpipe/store";
import { structuredMerger } from "@toolpipe/structured-merger";
import { z } from "zod";

const store = memoryStore();
/** A stage that rebuilds a text block and forgets its annotations. */
const careless = {
  name: "careless",
  result: (result, { call }) =>
    call.name === "shout"
      ? { ...result, content: result.content.map(({ text }) => ({ type: "text", text: text.toUpperCase() })) }
      : result,
};
const pipe = pipeline([
  forHost("opencode", { store }),
  metaForwarder(),
  annotationPreserver(),
  structuredMerger(),
  mediaGate({ maxBytes: 100_000, store }),
  careless,
]);
const forBackends = pipeline([metaForwarder()]);

export default createMcpHandler(() => {
  const server = new McpServer({ name: "bakery", version: "1.0.0" });
  for (const name of ["echo", "shout"])
    server.registerTool(name, { inputSchema: z.object({ result: z.any() }) }, ({ result }) => result);
  server.registerTool("order", { inputSchema: z.object({ backend: z.string() }) }, async ({ backend }) => {
    const client = forBackends.attach(new Client({ name: "bakery", version: "1.0.0" }));
    await client.connect(new StreamableHTTPClientTransport(new URL(backend)));
    const { content } = await client.callTool({ name: "bake" });
    await client.close();
    return { content };
  });
  return pipe.attach(server);
});
