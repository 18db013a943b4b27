import type { ToolCall } from "@toolpipe/core";
import { innermostCall } from "@toolpipe/core/internal";
import type { RecordedCall } from "../record/format.js";

/**
 * Returns the tool that a recorded call was for and its arguments, looking through a gateway's `call_tool`.
 */
export function realCallOf(call: RecordedCall): { name: string; args: unknown } {
  const inner = innermostCall({ name: call.tool, arguments: call.arguments as ToolCall["arguments"] });
  return { name: String(inner.name), args: inner.arguments };
}
