// A gateway: it relays the tools of the official "everything" server, and hides them behind four meta-tools.
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { pipeline } from "@toolpipe/core";
import { metaTools } from "@toolpipe/envelope";
import { mediaGate } from "@toolpipe/media-gate";
import { metaForwarder } from "@toolpipe/meta-forwarder";

const everything = fileURLToPath(
  import.meta.resolve("@modelcontextprotocol/server-everything/dist/index.js"),
);
const upstream = pipeline([metaForwarder()]).attach(new Client({ name: "gateway", version: "1.0.0" }));
await upstream.connect(
  new StdioClientTransport({ command: process.execPath, args: [everything], stderr: "ignore" }),
);
process.stdin.on("end", () => upstream.close());

// The gate is inside the meta-tools, so it sees each result before that is wrapped.
const pipe = pipeline([metaTools(), metaForwarder(), mediaGate({ maxBytes: 1_000_000 })]);

serveStdio(() => {
  const server = new Server({ name: "gateway", version: "1.0.0" }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => upstream.listTools());
  server.setRequestHandler("tools/call", ({ params }, { mcpReq }) =>
    upstream.callTool({ name: params.name, arguments: params.arguments }, { signal: mcpReq.signal }),
  );
  return pipe.attach(server);
});
