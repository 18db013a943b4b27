// Chooses which segments of a result (its blocks, as text) are shown when not all fit, and how much of each.

import type { ContentBlock } from "@toolpipe/core";
import type { Segment } from "@toolpipe/core/internal";
import { addedText, payloadOf, textOf, withText } from "@toolpipe/core/kit";
import { type BudgetCost, fitsIn, minus, NO_COST } from "../meter.js";
import { clip, codePointStart, endOfSlice } from "../slice.js";

/** The priority of a block that has no `annotations.priority`. */
const DEFAULT_PRIORITY = 0.5;

/**
 * A block of up to this length that a stage has added since an earlier cut is kept before all others. It is a
 * placeholder or a link, and is not in the stored text.
 */
const SHORT_ADDITION = 1000;

/**
 * A text as long as a placeholder and its link. An outer stage may replace a base64 payload with those, so
 * room is reserved for them.
 */
const PLACEHOLDER_SAMPLE = addedText("placeholder ".repeat(40));

/**
 * Sorts segments into the order in which they are given room: the highest priority first, and among equals
 * the earliest.
 */
export function byPriority(segments: Segment[]): Segment[] {
  return segments.toSorted((a, b) => priorityOf(b) - priorityOf(a));
}

function priorityOf({ block, text, offset }: Segment): number {
  // A segment has no offset if a stage has added or changed it since an earlier cut.
  if (offset === undefined && text.length <= SHORT_ADDITION) return Number.MAX_VALUE;
  const priority = block?.annotations?.priority;
  return typeof priority === "number" ? priority : DEFAULT_PRIORITY;
}

/**
 * Chooses the segments that fit the `given` room, and returns how many characters of each are shown.
 *
 * `endOfStart` is given if only a short start is wanted. It returns the offset, up to its `limit`, at which
 * that start ends. Media, and blocks of a higher priority than the longest block, are shown past it.
 */
export function select(
  ordered: Segment[],
  given: BudgetCost,
  costOf: (block: ContentBlock) => BudgetCost,
  endOfStart?: (limit: number) => number,
): Map<Segment, number> {
  const shown = new Map<Segment, number>();
  let room = given;
  const show = (segment: Segment, cost: BudgetCost): void => {
    shown.set(segment, segment.text.length);
    room = minus(room, cost);
  };

  // If only tokens are limited, a media block costs nothing, or a few tokens if a gateway lists it in a text.
  // Media is therefore chosen first, in up to half of the room, so that text doesn't displace it.
  const media = given.bytes === Infinity ? ordered.filter(({ block }) => payloadOf(block)) : [];
  for (const segment of media) {
    const cost = costOf(segment.block);
    if (cost.tokens === 0 || cost.tokens <= room.tokens - given.tokens / 2) show(segment, cost);
  }
  if (shown.size > 0) {
    const forPlaceholders = Math.min(
      shown.size * costOf(PLACEHOLDER_SAMPLE).tokens,
      Math.max(room.tokens, 0) / 4,
    );
    room = minus(room, { ...NO_COST, tokens: forPlaceholders });
  }

  const startEnd = endOfStart?.(Infinity) ?? Infinity;
  const longest = ordered.reduce(
    (most, segment) => (segment.text.length > most.text.length ? segment : most),
    ordered[0] as Segment,
  );
  for (const segment of ordered) {
    const { block, text, offset = 0 } = segment;
    if (shown.has(segment) || (payloadOf(block)?.data.length ?? 0) > Math.max(room.bytes, 0)) continue;
    const maxLength =
      payloadOf(block) || priorityOf(segment) > priorityOf(longest) ? Infinity : startEnd - offset;
    if (maxLength <= 0) continue;
    // A long text is not measured whole, since that would only show that it is too long.
    const isShort = text.length <= Math.min(SHORT_ADDITION, maxLength);
    const cost = textOf(block) === undefined || isShort ? costOf(block) : undefined;
    if (cost && fitsIn(cost, room)) show(segment, cost);
    else if (textOf(block) !== undefined) {
      const wanted = clip(text, maxLength, "");
      const length = endOfSlice(wanted, 0, (slice) => fitsIn(costOf(withText(block, slice)), room));
      if (length < wanted.length || cost) {
        // A short start that doesn't fit ends at the previous end of a line or a record, if there is one.
        const earlier = maxLength < Infinity ? (endOfStart?.(offset + length) ?? 0) - offset : 0;
        const end = earlier > 0 ? codePointStart(text, earlier) : length;
        // Once a text has run out of room, nothing of lower priority is shown.
        return end > 0 ? shown.set(segment, end) : shown;
      }
      shown.set(segment, length);
      room = minus(room, costOf(withText(block, wanted)));
    }
  }
  return shown;
}
