import { createHash } from "node:crypto";
import type { ToolResult } from "@toolpipe/core";
import type { Fields, Message } from "@toolpipe/core/jsonrpc";
import { renameReader } from "@toolpipe/core/kit";

/**
 * The longest tool name that MCP recommends:
 * https://modelcontextprotocol.io/specification/2025-11-25/server/tools
 */
const MAX_LENGTH = 128;

/**
 * Returns the name by which the host knows a server's tool or prompt. A name that is too long is truncated,
 * and ends in a hash that keeps it unique.
 */
export function prefixed(prefix: string, name: string): string {
  const whole = prefix + name;
  if (whole.length <= MAX_LENGTH) return whole;
  return `${whole.slice(0, MAX_LENGTH - 9)}-${createHash("sha256").update(whole).digest("hex").slice(0, 8)}`;
}

/**
 * A server that uses toolpipe itself may cut a long result, and add a note that names the tool for reading
 * the rest. This rewrites that note to use the tool's prefixed name, which is the one that the host can call.
 */
export function withPrefixedReadTool(message: Message, prefix: string): Message {
  /** Rewrites `holder.result`, and any `result` nested in it, which is where a task has its tool result. */
  function inResult<T extends object>(holder: T): T {
    const result = (holder as Fields).result as ToolResult | undefined;
    const renamed = result && inResult(renameReader(result, (tool) => prefixed(prefix, tool)));
    return renamed === result ? holder : { ...holder, result: renamed };
  }
  if (message.method !== "notifications/tasks" || !message.params) return inResult(message);
  const params = inResult(message.params);
  return params === message.params ? message : { ...message, params };
}
