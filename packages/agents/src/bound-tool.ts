import type { Tool, ToolResult } from "@toolpipe/core";
import type { Part } from "./view.js";

/** One of a server's tools, as every framework needs it. */
export interface BoundTool {
  name: string;
  description: string;
  schema: Tool["inputSchema"];
  /** Set on the `read_result` that `budget` adds, of which an agent needs one. */
  isReader?: true;
  call(
    args: unknown,
    id: string | undefined,
    signal: AbortSignal | undefined,
  ): Promise<{ result: ToolResult; parts: Part[] }>;
}
