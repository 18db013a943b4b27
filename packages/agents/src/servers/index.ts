// The entry point `@toolpipe/agents/servers`: thin MCP clients for an agent loop of your own, or for
// `mcpTools`. Their calls return the whole result, so structured content isn't dropped and media isn't
// stringified. As in OpenAI Agents, each client class is named after the kind of server that it connects to.

export { type FunctionTool, mcpToFunctionTool } from "./function-tool.js";
export type { CallOptions, MCPServer, MCPServerOptions } from "./server.js";
export { MCPServerSSE, MCPServerStdio, MCPServerStreamableHttp } from "./transports.js";
