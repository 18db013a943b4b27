import type { Tool, ToolResult } from "@toolpipe/core";
import type { Part } from "./view.js";

/** The name of the tool that reads what was cut or compacted. */
export const READER = "read_result";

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

/** The frameworks' tools that were made of such a reader. */
const readers = new WeakSet<object>();
let hasMadeReader = false;

/** Notes which of a framework's tools stands for this one, and gives it back. */
export function madeOf<FrameworkTool extends object>(bound: BoundTool, tool: FrameworkTool): FrameworkTool {
  if (!bound.isReader) return tool;
  hasMadeReader = true;
  readers.add(tool);
  return tool;
}

export const isAddedReader = (tool: object): boolean => readers.has(tool);

/** Whether a model can call `read_result`. Where its tools are not known, it may if this process has made one. */
export function offersReader(tools?: readonly object[]): boolean {
  return hasMadeReader && (tools?.some((tool) => "name" in tool && tool.name === READER) ?? true);
}
