import { createHash } from "node:crypto";
import type { ToolResult } from "@toolpipe/core";
import type { Fields, Message } from "@toolpipe/core/jsonrpc";
import { renameReader } from "@toolpipe/core/kit";

const MAX_LENGTH = 128;

/** The name by which the host knows a server's tool or prompt. */
export function prefixed(prefix: string, name: string): string {
  const whole = prefix + name;
  if (whole.length <= MAX_LENGTH) return whole;
  return `${whole.slice(0, MAX_LENGTH - 9)}-${createHash("sha256").update(whole).digest("hex").slice(0, 8)}`;
}

/** Makes the note of a result that a server has cut name that server's tool by its prefixed name. */
export function withPrefixedReader(message: Message, prefix: string): Message {
  /** A task has its result in a field of that name. */
  function inResult<Holder extends object>(holder: Holder): Holder {
    const result = (holder as Fields).result as ToolResult | undefined;
    const renamed = result && inResult(renameReader(result, (tool) => prefixed(prefix, tool)));
    return renamed === result ? holder : { ...holder, result: renamed };
  }
  if (message.method !== "notifications/tasks" || !message.params) return inResult(message);
  const params = inResult(message.params);
  return params === message.params ? message : { ...message, params };
}
