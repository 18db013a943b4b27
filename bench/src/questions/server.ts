// A server on stdio with a tool for each of the four results, from the source that its argument names.
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { resultsFrom, type Source } from "./results.js";

const server = new McpServer({ name: "results", version: "1.0.0" });
for (const [name, text] of Object.entries(resultsFrom(process.argv[2] as Source))) {
  server.registerTool(name, {}, () => ({ content: [{ type: "text", text }] }));
}
await server.connect(new StdioServerTransport());
