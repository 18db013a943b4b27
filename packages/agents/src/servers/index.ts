export { type FunctionTool, mcpToFunctionTool } from "./function-tool.js";
export type { CallOptions, MCPServer, MCPServerOptions } from "./server.js";
export { MCPServerSSE, MCPServerStdio, MCPServerStreamableHttp } from "./transports.js";
