import { joinSegments, type Segment } from "@toolpipe/core/internal";
import { textOf } from "@toolpipe/core/kit";
import type { ResultText } from "./formats/part.js";

export function resultText(segments: Segment[]): ResultText {
  // A link is written as JSON, but is data only in a result that is mostly links.
  const texts = segments.filter(({ block }) => textOf(block) !== undefined);
  const holders = lengthOf(texts) * 2 >= lengthOf(segments) ? texts : segments;
  const blocks = holders.map(({ offset = 0, text }) => ({ start: offset, end: offset + text.length }));
  return { text: joinSegments(segments), blocks };
}

/** The length of `joinSegments`, without its copy. */
export function lengthOf(segments: Segment[]): number {
  return segments.reduce((sum, { text }) => sum + text.length, Math.max(segments.length - 1, 0));
}
