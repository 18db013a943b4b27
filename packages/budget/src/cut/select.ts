import type { ContentBlock } from "@toolpipe/core";
import type { Segment } from "@toolpipe/core/internal";
import { addedText, payloadOf, textOf, withText } from "@toolpipe/core/kit";
import { type Cost, fitsIn, minus, NO_COST } from "../meter.js";
import { clip, codePointStart, endOfSlice } from "../slice.js";

const USUAL_PRIORITY = 0.5;

/** A short block that a stage has added since an earlier cut is a placeholder or a link, and no page will have it. */
const SHORT_ADDITION = 1000;

/** As long as a placeholder and its link, which a stage further out may put in the place of a payload. */
const PLACEHOLDER_SAMPLE = addedText("placeholder ".repeat(40));

/** The segments in the order in which they are given room. */
export function byPriority(segments: Segment[]): Segment[] {
  return segments.toSorted((a, b) => priorityOf(b) - priorityOf(a));
}

function priorityOf({ block, text, offset }: Segment): number {
  if (offset === undefined && text.length <= SHORT_ADDITION) return Number.MAX_VALUE;
  const priority = block?.annotations?.priority;
  return typeof priority === "number" ? priority : USUAL_PRIORITY;
}

/**
 * Chooses what is shown in this much room, and gives the length of each chosen segment's text that is. With `endOfStart`, the
 * text is shown only up to there, but for blocks of a higher priority than the longest one's.
 */
export function select(
  ordered: Segment[],
  given: Cost,
  costOf: (block: ContentBlock) => Cost,
  endOfStart?: (limit: number) => number,
): Map<Segment, number> {
  const shown = new Map<Segment, number>();
  let room = given;
  const show = (segment: Segment, cost: Cost): void => {
    shown.set(segment, segment.text.length);
    room = minus(room, cost);
  };

  // Where only tokens count, media takes no more than its item in an envelope, and text doesn't push it out.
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
  const bulk = ordered.reduce(
    (most, segment) => (segment.text.length > most.text.length ? segment : most),
    ordered[0] as Segment,
  );
  for (const segment of ordered) {
    const { block, text, offset = 0 } = segment;
    if (shown.has(segment) || (payloadOf(block)?.data.length ?? 0) > Math.max(room.bytes, 0)) continue;
    const maxLength =
      payloadOf(block) || priorityOf(segment) > priorityOf(bulk) ? Infinity : startEnd - offset;
    if (maxLength <= 0) continue;
    // A long text is not measured whole just to find that it is too long.
    const isShort = text.length <= Math.min(SHORT_ADDITION, maxLength);
    const cost = textOf(block) === undefined || isShort ? costOf(block) : undefined;
    if (cost && fitsIn(cost, room)) show(segment, cost);
    else if (textOf(block) !== undefined) {
      const wanted = clip(text, maxLength, "");
      const length = endOfSlice(wanted, 0, (slice) => fitsIn(costOf(withText(block, slice)), room));
      if (length < wanted.length || cost) {
        const earlier = maxLength < Infinity ? (endOfStart?.(offset + length) ?? 0) - offset : 0;
        const end = earlier > 0 ? codePointStart(text, earlier) : length;
        // Once a text has no room, nothing of lower priority is shown.
        return end > 0 ? shown.set(segment, end) : shown;
      }
      shown.set(segment, length);
      room = minus(room, costOf(withText(block, wanted)));
    }
  }
  return shown;
}
