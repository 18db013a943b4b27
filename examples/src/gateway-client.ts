// A client of the example gateway: it searches for a tool, calls it, and gets its result as if there were no gateway.
import { fileURLToPath } from "node:url";
import { MCPServerStdio } from "@toolpipe/agents/servers";
import { pipeline } from "@toolpipe/core";
import { unwrapEnvelope } from "@toolpipe/envelope";

const gateway = new MCPServerStdio({
  command: process.execPath,
  args: [fileURLToPath(new URL("gateway.js", import.meta.url))],
  pipeline: pipeline([unwrapEnvelope()]),
});
await gateway.connect();

const [found] = (await gateway.callTool("filter_tools", { query: "tiny image", limit: 1 })).content;
const name: string = found?.type === "text" ? JSON.parse(found.text).tools[0].name : "";
const { content } = await gateway.callTool("call_tool", { name });

console.log(name);
for (const block of content)
  console.log(block.type === "image" ? `${block.mimeType}, ${block.data.length} bytes` : block.type);
await gateway.close();
