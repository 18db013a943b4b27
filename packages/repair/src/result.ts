// Repairs the top level of a tool result: its shape, its field names, `isError` and `content`.

import type { ToolResult } from "@toolpipe/core";
import { keysOf } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { repairContent } from "./content.js";
import { Draft, type RawFields } from "./draft.js";

const RESULT_FIELDS = ["content", "structuredContent", "structured_content", "isError", "is_error", "_meta"];

const YES = /^\s*(?:true|1)\s*$/i;
const NO = /^\s*(?:false|0|no|none|null|)\s*$/i;

/**
 * Returns a valid result for whatever a tool returned. The value of `structuredContent` is left to
 * `repairStructured`, because it depends on the tool's schema.
 */
export function repairResult(received: unknown, protocolVersion: string | undefined): ToolResult {
  const draft = new Draft(asResult(received));
  draft.rename("structured_content", "structuredContent");
  draft.rename("is_error", "isError");

  const { isError, content } = draft.fields;
  // Any truthy value marks an error, except a word for "no". A value that is not a word for "yes" either may
  // be the error's message, so it is kept in `_meta`.
  if (isError && isError !== true && !matchesWord(isError, YES) && !matchesWord(isError, NO))
    draft.keepInvalid("isError", isError);
  draft.repairOptional("isError", (value) => !!value && !matchesWord(value, NO));
  draft.repairOptional("resultType", (value) => (typeof value === "string" ? value : undefined));
  draft.set("content", repairContent(content, protocolVersion));
  return draft.finish() as ToolResult;
}

function matchesWord(value: unknown, words: RegExp): boolean {
  return (typeof value === "string" || typeof value === "number") && words.test(String(value));
}

/**
 * Wraps the value in `content` if the handler has returned only a string, a block, a list of blocks or its
 * data.
 */
function asResult(received: unknown): RawFields {
  if (!isRecord(received)) return { content: received };
  if (received.content !== undefined) return received;
  const keys = keysOf(received);
  const isBlock =
    typeof received.type === "string" && !keys.some((key) => key !== "_meta" && RESULT_FIELDS.includes(key));
  if (isBlock) return { content: received };
  const unknown = keys.filter((key) => !RESULT_FIELDS.includes(key));
  // Clients ignore unknown fields. If a result has neither content nor structured content, those fields
  // become its text.
  if (unknown.length === 0 || (received.structuredContent ?? received.structured_content) !== undefined)
    return received;
  const pick = (wanted: boolean): RawFields =>
    Object.fromEntries(Object.entries(received).filter(([key]) => unknown.includes(key) === wanted));
  return { ...pick(false), content: pick(true) };
}
