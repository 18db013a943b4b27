import type { Tool } from "@toolpipe/core";
import { parseJson } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { toToolOutput } from "@toolpipe/structured-merger";
import { refuseAgentServer, refuseAsAgentTool } from "./mix-ups.js";
import type { CallOptions, MCPServer } from "./server.js";

/** An MCP tool as a plain function, with the definition to show a model. */
export interface FunctionTool {
  name: string;
  description: string;
  /** The JSON Schema of the arguments. */
  parameters: Tool["inputSchema"];
  /**
   * Calls the tool with arguments given as an object or as a model's JSON text, and returns `toToolOutput` of
   * the result. That is never stringified, and has no `isError` or `_meta`: use the server's `callTool` if
   * you need them.
   */
  invoke(args?: Record<string, unknown> | string | null, options?: CallOptions): Promise<unknown>;
}

/**
 * Wraps one of a server's tools as a function, for an agent loop of your own. With a framework, use that
 * framework's `mcpTools` instead.
 *
 * @example
 * const tools = (await server.listTools()).map((tool) => mcpToFunctionTool(tool, server));
 */
export function mcpToFunctionTool(
  tool: Tool,
  server: Pick<MCPServer, "callTool" | "useStructuredContent">,
): FunctionTool {
  refuseAgentServer(server);
  return refuseAsAgentTool<FunctionTool>({
    name: tool.name,
    description: tool.description ?? "",
    parameters: tool.inputSchema,
    async invoke(args, options) {
      const parsed = typeof args === "string" ? parseJson(args.trim() || "{}") : (args ?? {});
      if (!isRecord(parsed)) throw new TypeError(`The arguments of "${tool.name}" must be a JSON object`);
      const result = await server.callTool(tool.name, parsed, options);
      return toToolOutput(result, { useStructuredContent: server.useStructuredContent });
    },
  });
}
