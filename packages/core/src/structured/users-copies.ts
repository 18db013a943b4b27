// Structured content has no audience, so a model may read it. But some servers repeat their blocks in it, and
// a copy must not reveal a block that is for the user alone.

import type { ContentBlock, ToolResult } from "../contract/mcp.js";
import { hasToJson, isRecord, mapMembers, mapShared } from "../json/values.js";
import { FOR_THE_USER, isForUserAlone } from "../protocol/audience.js";
import { blocksOf, bodyOf } from "../protocol/blocks.js";
import { asPlainText } from "../protocol/plain-text.js";

/**
 * Returns a result's structured content with a placeholder for each copy of a user-only block. A stage may
 * have changed the block since, so a copy is also recognised by its own audience. `onOrphan` receives each
 * such copy that matches no block.
 */
export function withoutUsersCopies(result: ToolResult, onOrphan?: (copy: ContentBlock) => void): unknown {
  const blocks = blocksOf(result) ?? [];
  if (!blocks.some(isForUserAlone)) return result.structuredContent;
  // A stage that withholds a user's media leaves `FOR_THE_USER` as the body of its copy, whose other fields
  // still have to be hidden.
  const bodies = new Set([FOR_THE_USER, ...blocks.filter(isForUserAlone).map(bodyOf)]);
  for (const block of blocks) if (!isForUserAlone(block)) bodies.delete(bodyOf(block));
  bodies.delete(undefined);

  function mask(value: unknown): unknown {
    if (Array.isArray(value)) return mapShared(value, mask);
    if (!isRecord(value) || hasToJson(value)) return value;
    if (bodyOf(value) === undefined) return mapMembers(value, mask);
    const copy = value as unknown as ContentBlock;
    if (bodies.has(bodyOf(copy)) || bodies.has(asPlainText(copy))) return FOR_THE_USER;
    if (!isForUserAlone(copy)) return value;
    onOrphan?.(copy);
    return FOR_THE_USER;
  }
  return mask(result.structuredContent);
}
