// What is stored may be passed to another tool by reference, and so be written back. An entry that is not what its tool
// sent would then damage the original, so such an entry is marked when it is stored.

import { CHANGED_KEY, NOTICE_KEY } from "../contract/marks.js";
import type { ContentBlock, ToolResult } from "../contract/mcp.js";
import type { RequestContext } from "../contract/middleware.js";
import type { StoreEntry } from "../contract/store.js";
import { placeOf } from "../engine/context.js";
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

/** Marks a result that is about to be stored, unless its text is that of `sent`, and marks the labels before that text. */
export function withChangesMarked(result: ToolResult, sent: ToolResult | undefined): ToolResult {
  const labels = sent && !isChangedFurtherIn(sent) && labelsIfAsSent(result, sent);
  if (!labels) return withMetaKey(result, CHANGED_KEY, true);
  const marked = (block: ContentBlock): ContentBlock =>
    labels.has(block) ? withMetaKey(block, CHANGED_KEY, labels.get(block)) : block;
  return labels.size === 0 ? result : { ...result, content: result.content.map(marked) };
}

function isChangedFurtherIn(sent: ToolResult): boolean {
  const leadsToOriginal = (block: ContentBlock): boolean => block?._meta?.[NOTICE_KEY] === "original";
  return sent._meta?.[CHANGED_KEY] === true || !!cutOf(sent) || !!blocksOf(sent)?.some(leadsToOriginal);
}

function toolsBlocksIn(result: ToolResult): ContentBlock[] {
  return (blocksOf(result) ?? []).filter(
    (block) =>
      !!block && !isForUserAlone(block) && !payloadOf(block) && block._meta?.[NOTICE_KEY] === undefined,
  );
}

/** The length of the label in each block that has one; `undefined` if a text has been changed, added or left out. */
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
      if (hasJson || !isJsonBlockOf(block, sent.structuredContent)) return undefined;
      hasJson = true;
      continue;
    }
    lacksText ||= sources.slice(next, at).some(textOf);
    next = at + 1;
    const label = (text?.length ?? 0) - (textOf(source)?.length ?? Infinity);
    if (label > 0) labels.set(block, label);
  }
  // A text that only repeats the structured content may have gone in favour of that.
  return hasJson || structuredContent !== undefined || !(lacksText || sources.slice(next).some(textOf))
    ? labels
    : undefined;
}

function isShownAs(source: ContentBlock, text: string | undefined): boolean {
  return readText(source) === text || asPlainText(source) === text;
}

/** Whether the text of a stored result, whose segments these are, is what the tool sent, with no placeholder in it. */
export function isAsSent(stored: ToolResult, segments: Segment[]): boolean {
  const { structuredContent } = stored;
  const isStandIn = ({ block, isStructured }: Segment): boolean =>
    isStructured
      ? withoutUsersCopies(stored) !== structuredContent || hasPayloads(structuredContent)
      : !!payloadOf(block) || isPlaceholder(block);
  return stored._meta?.[CHANGED_KEY] !== true && !segments.some(isStandIn);
}

/** The tool's own characters in a stretch of a stored result's text: those of its segments, less their labels. */
export function textAsSent(segments: Segment[], start = 0, end = Infinity): string {
  return segments
    .filter(({ offset = 0, text }) => offset <= end && offset + text.length >= start)
    .map(({ offset = 0, text, block }) => {
      const label = block?._meta?.[CHANGED_KEY];
      return text.slice(Math.max(start - offset, typeof label === "number" ? label : 0, 0), end - offset);
    })
    .join("\n");
}

/** An entry that is no result has no `_meta`, so its mark is a parameter of its type. */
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

/** Whether a secret has been taken out of this request's result, here or in a hop further in. */
export function wasRedacted(context: RequestContext): boolean {
  const { state } = placeOf(context);
  return !!state?.isOriginalChanged || state?.original?._meta?.[CHANGED_KEY] === true;
}
