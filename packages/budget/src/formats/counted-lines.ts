import { quoted } from "../slice.js";
import type { Stretch } from "../text/stretch.js";
import type { LinedText } from "./part.js";

/** How many lines of one kind a text has, and where the first stands. */
export interface CountedLines {
  count: number;
  first: Stretch;
}

export function countLine<Kind>(counted: Map<Kind, CountedLines>, kind: Kind, place: Stretch): void {
  const { count = 0, first = place } = counted.get(kind) ?? {};
  counted.set(kind, { count: count + 1, first });
}

/** A remark that opens with `what`, and goes on with the number of such lines and the first of them. */
export function remarkOnLines(
  { text, lineAt }: LinedText,
  what: string,
  { count, first }: CountedLines,
): string {
  return `${what} : ${count}; the first is line ${lineAt(first.start)}: ${quoted(text.slice(first.start, first.end))}.`;
}
