// A gateway: it relays the official "everything" server, and hides its tools behind four meta-tools. Progress,
// prompts, resources and links pass as they are.
import { fileURLToPath } from "node:url";
import { pipeline } from "@toolpipe/core";
import { metaTools } from "@toolpipe/envelope";
import { mediaGate } from "@toolpipe/media-gate";
import { createProxy } from "@toolpipe/proxy";
import { memoryStore } from "@toolpipe/store";

const everything = fileURLToPath(
  import.meta.resolve("@modelcontextprotocol/server-everything/dist/index.js"),
);

const proxy = createProxy({
  servers: { everything: { command: process.execPath, args: [everything] } },
  // The gate is inside the meta-tools, so it sees each result before that is wrapped.
  pipeline: pipeline([metaTools(), mediaGate({ maxBytes: 1_000_000, store: memoryStore() })]),
});
process.exitCode = await proxy.serveStdio();
