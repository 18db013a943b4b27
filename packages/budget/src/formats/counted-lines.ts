// Counts the irregular lines that a format meets while it parses, so that one remark (a warning to the model)
// covers all lines of a kind.

import { quoted } from "../slice.js";
import type { OffsetRange } from "../text/range.js";
import type { LineIndexedText } from "./part.js";

/** How many lines of one kind a text has, and where the first is. */
export interface CountedLines {
  count: number;
  first: OffsetRange;
}

export function countLine<Kind>(counted: Map<Kind, CountedLines>, kind: Kind, place: OffsetRange): void {
  const { count = 0, first = place } = counted.get(kind) ?? {};
  counted.set(kind, { count: count + 1, first });
}

/**
 * Writes a remark that starts with `what`, followed by the number of such lines and a quotation of the first.
 */
export function remarkOnLines(
  { text, lineAt }: LineIndexedText,
  what: string,
  { count, first }: CountedLines,
): string {
  return `${what} : ${count}; the first is line ${lineAt(first.start)}: ${quoted(text.slice(first.start, first.end))}.`;
}
