// The `references` middleware can pass a stored entry to another tool, which may write it over the original.
// That would do damage if the entry is not what its tool sent, as after redaction. This file marks such
// entries when they are stored, and recognises them when they are read.

import { CHANGED_KEY, NOTICE_KEY } from "../contract/marks.js";
import type { ContentBlock, ToolResult } from "../contract/mcp.js";
import type { RequestContext } from "../contract/middleware.js";
import type { StoreEntry } from "../contract/store.js";
import { internalsOf } from "../engine/context.js";
import { jsonEqual } from "../json/values.js";
import { cutOf } from "../notes/cut.js";
import { payloadOf } from "../payload/payload.js";
import { isPlaceholder } from "../payload/placeholder.js";
import { isForUserAlone } from "../protocol/audience.js";
import { blocksOf, textOf } from "../protocol/blocks.js";
import { withMetaKey } from "../protocol/meta.js";
import { asPlainText } from "../protocol/plain-text.js";
import { hasPayloads, isJsonBlockOf } from "../structured/as-text.js";
import { readText, type Segment } from "../structured/segments.js";
import { withoutUsersCopies } from "../structured/users-copies.js";

/**
 * Marks a result that is about to be stored as changed, unless its text equals that of `sent`, the tool's own
 * result. A stage may have put a label, such as a resource's URI, before a block's text. That is not a
 * change, but the block is marked with the label's length, so that it can be removed later.
 */
export function withChangesMarked(result: ToolResult, sent: ToolResult | undefined): ToolResult {
  const labels = sent && !wasChangedBeforeArrival(sent) && labelsIfAsSent(result, sent);
  if (!labels) return withMetaKey(result, CHANGED_KEY, true);
  const marked = (block: ContentBlock): ContentBlock =>
    labels.has(block) ? withMetaKey(block, CHANGED_KEY, labels.get(block)) : block;
  return labels.size === 0 ? result : { ...result, content: result.content.map(marked) };
}

/**
 * Whether the result was already redacted, cut or replaced when it arrived, as by another toolpipe on the
 * server's side.
 */
function wasChangedBeforeArrival(sent: ToolResult): boolean {
  const leadsToOriginal = (block: ContentBlock): boolean => block?._meta?.[NOTICE_KEY] === "original";
  return sent._meta?.[CHANGED_KEY] === true || !!cutOf(sent) || !!blocksOf(sent)?.some(leadsToOriginal);
}

/**
 * The blocks that hold the tool's own text: not media, not toolpipe's notices, and not blocks for the user
 * alone.
 */
function toolsBlocksIn(result: ToolResult): ContentBlock[] {
  return (blocksOf(result) ?? []).filter(
    (block) =>
      !!block && !isForUserAlone(block) && !payloadOf(block) && block._meta?.[NOTICE_KEY] === undefined,
  );
}

/**
 * Compares a result's text with that of `sent`. Returns the length of the label in each block that has one,
 * or `undefined` if a text has been changed, added or left out.
 */
function labelsIfAsSent(result: ToolResult, sent: ToolResult): Map<ContentBlock, number> | undefined {
  const { structuredContent } = result;
  if (structuredContent !== undefined && !jsonEqual(structuredContent, sent.structuredContent))
    return undefined;
  const labels = new Map<ContentBlock, number>();
  const sources = toolsBlocksIn(sent);
  let hasJson = false;
  let lacksText = false;
  let next = 0;
  for (const block of toolsBlocksIn(result)) {
    const text = readText(block);
    let at = next;
    while (at < sources.length && !isShownAs(sources[at] as ContentBlock, text)) at++;
    const source = sources[at];
    if (!source) {
      // A block with no source is accepted once, if it is the JSON of the tool's structured content.
      if (hasJson || !isJsonBlockOf(block, sent.structuredContent)) return undefined;
      hasJson = true;
      continue;
    }
    lacksText ||= sources.slice(next, at).some(textOf);
    next = at + 1;
    const labelLength = (text?.length ?? 0) - (textOf(source)?.length ?? Infinity);
    if (labelLength > 0) labels.set(block, labelLength);
  }
  // A missing text is accepted if the structured content is there, since a text that only repeats it may have
  // been dropped.
  return hasJson || structuredContent !== undefined || !(lacksText || sources.slice(next).some(textOf))
    ? labels
    : undefined;
}

function isShownAs(source: ContentBlock, text: string | undefined): boolean {
  return readText(source) === text || asPlainText(source) === text;
}

/**
 * Whether a stored result's text is what the tool sent, with no placeholder in it. `segments` is
 * `segmentsOf(stored)`.
 */
export function isAsSent(stored: ToolResult, segments: Segment[]): boolean {
  const { structuredContent } = stored;
  const isStandIn = ({ block, isStructured }: Segment): boolean =>
    isStructured
      ? withoutUsersCopies(stored) !== structuredContent || hasPayloads(structuredContent)
      : !!payloadOf(block) || isPlaceholder(block);
  return stored._meta?.[CHANGED_KEY] !== true && !segments.some(isStandIn);
}

/** Returns a range of a stored result's text without the labels that stages have put before its blocks. */
export function textAsSent(segments: Segment[], start = 0, end = Infinity): string {
  return segments
    .filter(({ offset = 0, text }) => offset <= end && offset + text.length >= start)
    .map(({ offset = 0, text, block }) => {
      const label = block?._meta?.[CHANGED_KEY];
      return text.slice(Math.max(start - offset, typeof label === "number" ? label : 0, 0), end - offset);
    })
    .join("\n");
}

/** An entry that is not a result has no `_meta`, so it is marked with a parameter on its MIME type. */
const CHANGED_PARAMETER = "; toolpipe-changed=1";

export function markedAsChanged(entry: StoreEntry): StoreEntry {
  return { ...entry, mimeType: typeWithoutMark(entry) + CHANGED_PARAMETER };
}

export function isMarkedAsChanged({ mimeType }: StoreEntry): boolean {
  return mimeType.endsWith(CHANGED_PARAMETER);
}

export function typeWithoutMark(entry: StoreEntry): string {
  return isMarkedAsChanged(entry) ? entry.mimeType.slice(0, -CHANGED_PARAMETER.length) : entry.mimeType;
}

/**
 * Whether a secret has been removed from this request's result, by this pipeline or by one on the server's
 * side.
 */
export function wasRedacted(context: RequestContext): boolean {
  const { state } = internalsOf(context);
  return !!state?.isOriginalChanged || state?.original?._meta?.[CHANGED_KEY] === true;
}
