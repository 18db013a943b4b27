import type { ToolResult } from "@toolpipe/core";
import { keysOf } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { mendContent } from "./content.js";
import { Draft, type Fields } from "./draft.js";

const RESULT_FIELDS = ["content", "structuredContent", "structured_content", "isError", "is_error", "_meta"];

const YES = /^\s*(?:true|1)\s*$/i;
const NO = /^\s*(?:false|0|no|none|null|)\s*$/i;

/** Mends everything but the structured content's value, which depends on the tool's schema. */
export function mendResult(received: unknown, protocolVersion: string | undefined): ToolResult {
  const draft = new Draft(asResult(received));
  draft.rename("structured_content", "structuredContent");
  draft.rename("is_error", "isError");

  const { isError, content } = draft.fields;
  // Whatever isn't a way to say no marks an error, and one that isn't a way to say yes may be its message.
  if (isError && isError !== true && !says(isError, YES) && !says(isError, NO))
    draft.keep("isError", isError);
  draft.optional("isError", (value) => !!value && !says(value, NO));
  draft.optional("resultType", (value) => (typeof value === "string" ? value : undefined));
  draft.set("content", mendContent(content, protocolVersion));
  return draft.finish() as ToolResult;
}

function says(value: unknown, words: RegExp): boolean {
  return (typeof value === "string" || typeof value === "number") && words.test(String(value));
}

/** A handler may return just what it has to say: a string, a block, a list of blocks, or its data. */
function asResult(received: unknown): Fields {
  if (!isRecord(received)) return { content: received };
  if (received.content !== undefined) return received;
  const keys = keysOf(received);
  const isBlock =
    typeof received.type === "string" && !keys.some((key) => key !== "_meta" && RESULT_FIELDS.includes(key));
  if (isBlock) return { content: received };
  const unknown = keys.filter((key) => !RESULT_FIELDS.includes(key));
  // No reader looks at unknown fields, so where they are all that a result says, they become its text.
  if (unknown.length === 0 || (received.structuredContent ?? received.structured_content) !== undefined)
    return received;
  const pick = (wanted: boolean): Fields =>
    Object.fromEntries(Object.entries(received).filter(([key]) => unknown.includes(key) === wanted));
  return { ...pick(false), content: pick(true) };
}
