// A result is read as one text, made of segments: one for each block that the model may see, and one for
// structured content that the blocks don't already hold.

import { joinSegments, type Segment } from "@toolpipe/core/internal";
import { textOf } from "@toolpipe/core/kit";
import type { ResultText } from "./formats/part.js";

/** Joins the segments into that text, and lists the ranges of the blocks that may hold data. */
export function resultText(segments: Segment[]): ResultText {
  // A resource link is rendered as JSON, but counts as data only in a result that is mostly links.
  const texts = segments.filter(({ block }) => textOf(block) !== undefined);
  const holders = lengthOf(texts) * 2 >= lengthOf(segments) ? texts : segments;
  const blocks = holders.map(({ offset = 0, text }) => ({ start: offset, end: offset + text.length }));
  return { text: joinSegments(segments), blocks };
}

/** The length that `joinSegments` would give, without building the string. */
export function lengthOf(segments: Segment[]): number {
  return segments.reduce((sum, { text }) => sum + text.length, Math.max(segments.length - 1, 0));
}
