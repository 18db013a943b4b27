import type { Tool, ToolResult } from "@toolpipe/core";
import type { McpClient } from "./client.js";
import type { RequestOptions } from "./clients/connection.js";
import type { ModelPart } from "./view.js";

/**
 * An MCP tool bound to its client, in a form that each framework's `mcpTools` converts to its own tool type.
 */
export interface BoundTool {
  name: string;
  description: string;
  schema: Tool["inputSchema"];
  /** Set on the `read_result` tool that the option `budget` adds. An agent needs only one such tool. */
  isReader?: true;
  /** Absent on that `read_result` tool, which belongs to no server. */
  origin?: McpToolOrigin;
  /** Whether a person has to approve a call with these arguments. Absent if no call needs approval. */
  needsApproval?(args: unknown): Promise<boolean>;
  /**
   * Calls the tool, and returns the whole result and the `parts` that the model is to see. Rejects with a
   * `CallError` if the client gets no result. The option `timeout` of `mcpTools` overrides `options.timeout`.
   */
  call(
    args: unknown,
    callId: string | undefined,
    signal: AbortSignal | undefined,
    options?: Omit<RequestOptions, "signal">,
  ): Promise<{ result: ToolResult; parts: ModelPart[] }>;
}

/** The client and the MCP tool behind a `BoundTool`. */
export interface McpToolOrigin {
  client: McpClient;
  /** The tool as its server lists it. */
  tool: Tool;
  /** Maps a model's arguments, whose names may be aliases, back to the names that the server knows. */
  argumentsOf(input: unknown): Record<string, unknown>;
}
