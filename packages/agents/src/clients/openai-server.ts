// Adapts the MCP server classes of the OpenAI Agents SDK, which despite their name are clients. They are
// recognised by their shape, so that other users needn't install that package.
import type { MCPServer } from "@openai/agents";
import type { Tool, ToolResult } from "@toolpipe/core";
import { toolsOn } from "@toolpipe/core/kit";
import { type McpToolsConnection, withTimeout } from "./connection.js";

export function isOpenAiServer(client: object): client is MCPServer {
  return "callToolResult" in client || "invalidateToolsCache" in client;
}

/**
 * The names of the server's settings that need the context of an OpenAI Agents run, which no other framework
 * has.
 */
export function runSettingsOf(server: MCPServer): string[] {
  const isSet = {
    toolFilter: typeof server.toolFilter === "function",
    toolInputGuardrails: server.toolInputGuardrails?.length,
    toolOutputGuardrails: server.toolOutputGuardrails?.length,
    toolMetaResolver: server.toolMetaResolver,
  };
  return Object.entries(isSet).flatMap(([name, value]) => (value ? name : []));
}

/**
 * Whether a tool passes a `toolFilter` made of lists of names. As in the SDK, an empty allow list allows
 * every tool.
 */
export function passesNameFilter({ toolFilter }: MCPServer, { name }: Tool): boolean {
  if (!toolFilter || typeof toolFilter === "function") return true;
  const { allowedToolNames: allowed, blockedToolNames: blocked } = toolFilter;
  return (!allowed?.length || allowed.includes(name)) && !blocked?.includes(name);
}

export function openAiConnection(server: MCPServer): McpToolsConnection {
  return {
    list: async () =>
      toolsOn([{ tools: await server.listTools() }]).filter((tool) => passesNameFilter(server, tool)),
    call: ({ name }, args, options) =>
      withTimeout(options, async (signal) => {
        const request = [name, args, options.meta, { signal }] as const;
        if (server.callToolResult) return (await server.callToolResult(...request)) as unknown as ToolResult;
        // A user's own server class may have only `callTool`. That returns the content array, with the rest
        // of the result as its properties.
        const content = await server.callTool(...request);
        const { structuredContent, isError, _meta } = content;
        return { content, structuredContent, isError, _meta } as unknown as ToolResult;
      }),
  };
}
