// Adapts the client of `@ai-sdk/mcp`. It is recognised by its shape, so that other users needn't install that
// package. The client has no timeout of its own, doesn't tell a server that a call was cancelled, and in
// version 1 rejects a result that has audio.
import type { Tool, ToolResult } from "@toolpipe/core";
import { allTools, type ListPage, type McpToolsConnection, withTimeout } from "./connection.js";

interface AiSdkClientTool {
  metadata?: Record<string, unknown>;
  execute(args: object, options: { abortSignal?: AbortSignal }): Promise<ToolResult>;
}

interface AiSdkClient {
  listTools(options: { params?: { cursor: string } }): ReturnType<ListPage>;
  toolsFromDefinitions(listing: { tools: Tool[] }): Record<string, AiSdkClientTool>;
}

export function isAiSdkClient(client: object): client is AiSdkClient {
  return "toolsFromDefinitions" in client;
}

/** The AI SDK tool that the client itself makes from a listed MCP tool. */
export function clientToolFor(client: AiSdkClient, tool: Tool): AiSdkClientTool {
  return client.toolsFromDefinitions({ tools: [tool] })[tool.name] as AiSdkClientTool;
}

/**
 * Calls go through the client's own tools. Version 1 has no public `callTool`, but in both versions those
 * tools return the whole result.
 */
export function aiSdkConnection(client: AiSdkClient): McpToolsConnection {
  return {
    list: () => allTools((params) => client.listTools({ params })),
    call: (tool, args, options) =>
      withTimeout(options, (abortSignal) => clientToolFor(client, tool).execute(args, { abortSignal })),
  };
}
