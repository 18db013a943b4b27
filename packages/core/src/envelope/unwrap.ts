// Parses an envelope (a tool result that a gateway has serialised as JSON text) and rebuilds the result. The
// "outer" result is the gateway's: the envelope in its first block, and then "attachments", which are blocks
// sent beside the text. An "item" is a block as it appears in the text. `wrap.ts` does the reverse.

import { ATTACHMENT_KEY } from "../contract/marks.js";
import type { ContentBlock, ToolResult } from "../contract/mcp.js";
import { carryLiterals } from "../json/digits.js";
import { checksumOfInexactNumbers } from "../json/numbers.js";
import { rememberLiterals } from "../json/parse.js";
import { asString, isRecord, isTooDeep, jsonEqual, omit, parseJson } from "../json/values.js";
import { placeholder, placeholderText } from "../payload/placeholder.js";
import { isForUserAlone } from "../protocol/audience.js";
import { blocksOf, isBlock, isText } from "../protocol/blocks.js";
import { joinFields, keptOutOf } from "./kept-out.js";
import { type EnvelopeItem, hasMusterTool, pairBySize } from "./muster-gateway.js";

export type Envelope = EnvelopeItem & { isError: boolean; content: EnvelopeItem[] };

/** Parses the envelope in a result's first block; `undefined` if that is not an envelope. */
export function envelopeIn(outer: Partial<ToolResult>): Envelope | undefined {
  const first = blocksOf(outer as ToolResult)?.[0];
  if (!isText(first) || !/^\s*\{/.test(first.text)) return undefined;
  const envelope = parseJson(first.text);
  if (!isEnvelope(envelope) || isTooDeep(envelope)) return undefined;
  // The digits of large numbers are kept as hidden properties, since the result may go to an SDK client or
  // other code that validates it with Zod.
  if (hasNumber(envelope)) rememberLiterals(first.text, envelope, { hidden: true });
  return envelope;
}

/**
 * Rebuilds the hidden tool's result. Each item becomes a block again, with its attachment's data, or a
 * placeholder if that is missing. Outer blocks that no item uses are appended. The result is an error if
 * either the envelope or the outer result says so.
 */
export function resultIn(envelope: Envelope, outer: ToolResult): ToolResult {
  const others = outer.content.slice(1);
  const unclaimed = new Set(others);
  const attachments = new Map(others.toReversed().map((block) => [block?._meta?.[ATTACHMENT_KEY], block]));
  const kept = keptOutOf(outer);
  const items = envelope.content.map((item, index) => {
    const fields = kept.items?.[index];
    return isRecord(fields) ? joinFields(item, fields) : item;
  });
  const sizeOnly = items.filter(isSizeOnly);
  const paired = sizeOnly.length > 0 ? pairBySize(sizeOnly, others) : undefined;
  const claim = (item: EnvelopeItem): ContentBlock | undefined => {
    const block = typeof item.attachment === "string" ? attachments.get(item.attachment) : paired?.get(item);
    return block && unclaimed.delete(block) ? block : undefined;
  };
  const isFromMuster5 = hasMusterTool(envelope, outer);
  const content = items.map((item, index) =>
    withUsersFields(toBlock(item, claim, isFromMuster5), item, kept.blocks?.[index]),
  );

  // The envelope's fields win. The outer result adds any that a later gateway or proxy has set.
  const result = carryLiterals(envelope, {
    ...outer,
    ...(isFromMuster5 ? omit(envelope, "tool") : envelope),
    ...(kept.structuredContent !== undefined && { structuredContent: kept.structuredContent }),
    content: [...content, ...unclaimed],
  }) as ToolResult;
  if (isOuterCopyUsable(outer.structuredContent, kept.structuredContent ?? envelope.structuredContent))
    result.structuredContent = outer.structuredContent;
  if (isRecord(outer._meta))
    result._meta = { ...(isRecord(envelope._meta) && envelope._meta), ...outer._meta };
  return envelope.isError || outer.isError ? { ...result, isError: true } : omit(result, "isError");
}

/** Restores the original fields of a user-only block, some of which an SDK strips from an attachment. */
function withUsersFields(block: ContentBlock, item: EnvelopeItem, fields: unknown): ContentBlock {
  if (!isRecord(fields)) return block;
  const meta = item._meta !== undefined && { _meta: item._meta };
  if (item.attachment === undefined) return { ...fields, ...meta } as unknown as ContentBlock;
  // A proxy on the way may have turned the attachment into a block of another type.
  if (block.type !== fields.type) return block;
  return joinFields(fields, { ...omit(block, "annotations") }) as unknown as ContentBlock;
}

/**
 * Whether the outer copy of the structured content can be used. It is preferred, because it has the keys in
 * the tool's own order, but an SDK on the way may have rounded its large integers.
 */
function isOuterCopyUsable(outer: unknown, enveloped: unknown): boolean {
  if (!outer || !jsonEqual(outer, enveloped)) return false;
  // The checksum covers only the numbers that a double can't hold, so 0 means that there are none to lose.
  const digits = checksumOfInexactNumbers(enveloped);
  return digits === 0 || digits === checksumOfInexactNumbers(outer);
}

/**
 * Every item has to be a valid block. A single invalid one would make an SDK reject the whole result, whereas
 * the text can still be read.
 */
function isEnvelope(value: unknown): value is Envelope {
  if (!isRecord(value) || typeof value.isError !== "boolean" || !Array.isArray(value.content)) return false;
  return value.content.every((item) => isMediaItem(item) || isBlock(item));
}

function isMediaItem(item: unknown): boolean {
  return (
    isRecord(item) && (item.type === "image" || item.type === "audio") && typeof item.dataSize === "number"
  );
}

/**
 * Whether a media item has neither data nor an attachment's id, so that only its size can lead to its block.
 */
function isSizeOnly(item: EnvelopeItem): boolean {
  return isMediaItem(item) && item.attachment === undefined && typeof item.data !== "string";
}

/**
 * Turns an item back into a block. `claim` returns the item's attachment, unless another item has taken it.
 */
function toBlock(
  item: EnvelopeItem,
  claim: (item: EnvelopeItem) => ContentBlock | undefined,
  isFromMuster5: boolean,
): ContentBlock {
  if (item.type === "resource_link") {
    // The format has these two fields even if the link had neither.
    const empty = ["description", "mimeType"].filter((key) => item[key] === "");
    return empty.reduce(omit, item) as unknown as ContentBlock;
  }
  if (!isMediaItem(item)) {
    const attached = item.type === "text" && claim(item);
    if (!attached) return item as unknown as ContentBlock;
    return { ...omit(attached, "_meta"), ...(isRecord(item._meta) && { _meta: item._meta }) };
  }

  const { dataSize, attachment, shadowed, ...fields } = item;
  const block = { ...fields, ...(isRecord(shadowed) && shadowed) } as unknown as ContentBlock;
  if (typeof item.data === "string") return block;
  const attached = claim(item);
  // A proxy on the way may have converted the media, or left a placeholder that says more than ours could.
  if (isText(attached)) return placeholder(block, attached.text);
  if (attached?.type === "image" || attached?.type === "audio") {
    return { ...block, type: attached.type, data: attached.data, mimeType: attached.mimeType };
  }
  if (attached) return attached;
  const what = { type: block.type, mimeType: asString(item.mimeType), size: dataSize as number };
  const withoutId = isFromMuster5
    ? "a hop dropped or changed it, or one just like it"
    : "the gateway sent its size alone";
  const advice =
    attachment === undefined
      ? withoutId
      : isForUserAlone(block)
        ? "a hop dropped it"
        : 'a hop dropped it; to get it as text, call again with include_media: "inline"';
  return placeholder(block, placeholderText(what, advice));
}

/**
 * Whether a value has a number at any depth. Most envelopes have only long strings, and can skip the search
 * for exact digits.
 */
function hasNumber(root: unknown): boolean {
  for (const waiting = [root]; waiting.length > 0; ) {
    for (const member of Object.values(waiting.pop() ?? {})) {
      if (typeof member === "number") return true;
      if (typeof member === "object") waiting.push(member);
    }
  }
  return false;
}
