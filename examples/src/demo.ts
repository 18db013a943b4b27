// `npm start`: calls the official "everything" server through a pipeline, and shows what each middleware did.
// Then it shows how a large result is cut and queried.
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { annotationPreserver, audienceFilter } from "@toolpipe/annotation-preserver";
import { type Change, type ContentBlock, type Middleware, pipeline, type ToolResult } from "@toolpipe/core";
import { mediaGate } from "@toolpipe/media-gate";
import { metaForwarder } from "@toolpipe/meta-forwarder";
import { structuredMerger } from "@toolpipe/structured-merger";

const CALLS = [
  { name: "get-tiny-image", arguments: {} },
  { name: "get-annotated-message", arguments: { messageType: "success", includeImage: false } },
  { name: "get-structured-content", arguments: { location: "Chicago" } },
  {
    name: "get-resource-reference",
    arguments: { resourceType: "Blob", resourceId: 1, include_media: false },
  },
  { name: "get-resource-links", arguments: { count: 2 } },
];

function describe(block: ContentBlock): string {
  if (block.type === "text") return `text ${JSON.stringify(block.text)}`;
  if (block.type === "resource_link") return `resource_link ${block.uri}`;
  if (block.type === "resource") return `resource ${block.resource.uri}`;
  return `${block.type} ${block.mimeType}, ${block.data.length} bytes`;
}

function show(label: string, lines: string[]): void {
  console.log(`  ${label.padEnd(9)}${lines.join(`\n${" ".repeat(11)}`)}`);
}

function showResult(label: string, { content, structuredContent }: ToolResult): void {
  const lines = content.map((block) =>
    `${describe(block)} ${JSON.stringify(block.annotations) ?? ""}`.trim(),
  );
  if (structuredContent !== undefined) lines.push(`structuredContent ${JSON.stringify(structuredContent)}`);
  show(label, lines);
}

const showWhatCameIn: Middleware = {
  name: "showWhatCameIn",
  result(result) {
    showResult("came in", result);
    return result;
  },
};

const changes: Change[] = [];
const pipe = pipeline(
  [
    metaForwarder(),
    annotationPreserver(),
    structuredMerger({ mode: "text-only" }),
    audienceFilter("assistant"),
    mediaGate({ maxBytes: 4000, argument: "include_media" }),
    showWhatCameIn,
  ],
  { onChange: (change) => changes.push(change) },
);

const server = fileURLToPath(import.meta.resolve("@modelcontextprotocol/server-everything/dist/index.js"));
const client = pipe.attach(new Client({ name: "toolpipe-demo", version: "1.0.0" }));
await client.connect(
  new StdioClientTransport({ command: process.execPath, args: [server, "stdio"], stderr: "ignore" }),
);

for (const call of CALLS) {
  console.log(`\n${call.name} ${JSON.stringify(call.arguments)}`);
  showResult("went out", await client.callTool(call));
  const lines = changes.splice(0).map(({ middleware, kind, path }) => `${middleware} ${kind} ${path}`);
  show("changes", lines.length > 0 ? lines : ["none"]);
}
await client.close();

console.log("\nA large result, its map and one query");
await import("./large-result.js");
