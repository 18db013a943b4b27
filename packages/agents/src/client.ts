// Recognises the kinds of MCP client that `mcpTools` accepts, and picks the adapter from clients/ for each.
import { isRecord } from "@toolpipe/core/kit";
import { aiSdkConnection, isAiSdkClient } from "./clients/ai-sdk-client.js";
import type { McpToolsConnection } from "./clients/connection.js";
import { isOpenAiServer, openAiConnection } from "./clients/openai-server.js";
import { type SdkClient, sdkConnection } from "./clients/sdk-client.js";
import type { MCPServer } from "./servers/server.js";

/**
 * A connected `Client` of SDK v1 or v2, a server of OpenAI Agents, a client of `@ai-sdk/mcp`, or one of the classes of
 * `@toolpipe/agents/servers`.
 */
export type McpClient = { listTools(): Promise<unknown> } & (
  | { callTool(...params: never[]): Promise<unknown> }
  | { toolsFromDefinitions(...params: never[]): unknown }
);

export function isClient(value: unknown): value is McpClient {
  return (
    isRecord(value) &&
    typeof value.listTools === "function" &&
    (typeof value.callTool === "function" || isAiSdkClient(value))
  );
}

export function connectionTo(client: object): McpToolsConnection {
  if (isOpenAiServer(client)) return openAiConnection(client);
  if (isAiSdkClient(client)) return aiSdkConnection(client);
  // Of the remaining kinds, only this package's own classes have this property.
  return "useStructuredContent" in client
    ? ownConnection(client as MCPServer)
    : sdkConnection(client as SdkClient);
}

/** The adapter for this package's own classes, from `@toolpipe/agents/servers`. */
function ownConnection(server: MCPServer): McpToolsConnection {
  return {
    list: () => server.listTools(),
    call: ({ name }, args, { signal, timeout }) => server.callTool(name, args, { signal, timeout }),
  };
}
