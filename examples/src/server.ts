// A stdio server whose tool answers with structured content and a picture. The pipeline adds the JSON as text
// for hosts that read only `content`, and lets a call leave the picture out.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { pipeline } from "@toolpipe/core";
import { mediaGate } from "@toolpipe/media-gate";
import { structuredMerger } from "@toolpipe/structured-merger";

const CHART =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const pipe = pipeline([structuredMerger(), mediaGate({ argument: "include_media" })]);

serveStdio(() => {
  const server = new McpServer({ name: "bakery", version: "1.0.0" });
  server.registerTool("stock", { description: "What is on the shelves" }, () => ({
    content: [
      { type: "text", text: "\x1b[32mCounted\x1b[0m with key sk-12345" },
      { type: "image", data: CHART, mimeType: "image/png" },
    ],
    structuredContent: { rye: 3, spelt: 0 },
  }));
  return pipe.attach(server);
});
