// Repairs the `content` array of a tool result. `block.ts` repairs each block in it.

import type { ContentBlock } from "@toolpipe/core";
import { annotationsOf, PayloadLifter } from "@toolpipe/core/internal";
import { isRecord, stringifyExact } from "@toolpipe/core/kit";
import { repairBlock, repairerFor } from "./block.js";

/**
 * Returns a list of valid blocks for whatever the server sent as `content`. A valid list is returned as the
 * same object.
 *
 * Where data has to become JSON text, its payloads (base64 media) are replaced by placeholders and appended
 * as blocks of their own, so that a model is not given base64 to read. Core's `PayloadLifter` does that.
 */
export function repairContent(content: unknown, protocolVersion: string | undefined): unknown[] {
  const items = contentItemsOf(content);
  let lifter: PayloadLifter | undefined;
  const asText = (value: unknown): string => {
    if (typeof value === "string") return value.toWellFormed();
    lifter ??= new PayloadLifter(items);
    return toJson(lifter.fromValue(value));
  };

  // `blocks` stays undefined until an item has to change.
  let blocks: unknown[] | undefined;
  // Each item with its repaired annotations. Their `audience` decides whether a payload that was extracted
  // from the item is for the user alone.
  const sources: unknown[] = [];
  for (let index = 0; index < items.length; index++) {
    const item = items[index];
    const block =
      item === undefined || item === null ? undefined : repairBlock(item, { index, protocolVersion, asText });
    if (!block || block !== item) blocks ??= items.slice(0, index);
    if (block) blocks?.push(block);
    if (block && lifter) sources.push({ item, annotations: annotationsOf(block as unknown as ContentBlock) });
  }
  const lifted = lifter
    ?.blocks(sources)
    .map((block, at) => repairBlock(block, { index: items.length + at, protocolVersion, asText }));
  return lifted ? [...(blocks ?? items), ...lifted] : (blocks ?? items);
}

/** Serialises a value as JSON, and keeps the original digits of numbers that a double can't hold. */
export function toJson(value: unknown): string {
  try {
    return stringifyExact(value) ?? String(value);
  } catch {
    // On a server the result has not been serialised yet, so it may contain a BigInt.
    return JSON.stringify(value, (_, item) => (typeof item === "bigint" ? String(item) : item));
  }
}

function contentItemsOf(content: unknown): unknown[] {
  if (!Array.isArray(content)) return content === undefined || content === null ? [] : [content];
  if (!content.some(Array.isArray)) return content;
  // A nested list of blocks is flattened. A nested list of other data stays one item.
  return content.flatMap((item) =>
    Array.isArray(item) && item.every((inner) => isRecord(inner) && repairerFor(inner)) ? item : [item],
  );
}
