import { fileURLToPath } from "node:url";
import { MCPServerStdio } from "@toolpipe/agents/servers";

/** The example server, connected, for the agents to use. */
export const bakery = new MCPServerStdio({
  command: process.execPath,
  args: [fileURLToPath(new URL("server.js", import.meta.url))],
});
await bakery.connect();

export const question = process.argv[2] ?? "What is in stock, and what does the shelf look like?";
