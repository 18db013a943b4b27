// The helpers in this folder find lines, pages, JSON members and matches in a result's text by their offsets.
// Maps and queries share them, so that a line number which a map shows means the same line in a query.
// Lines end at a line feed, and are numbered from 1. A line feed at the very end starts no new line.
import type { OffsetRange } from "./range.js";

export function linesOf(text: string): string[] {
  const lines = text.split(/\r?\n/);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

export function lineCount(text: string): number {
  return text === "" ? 0 : lineCounter(text)(text.length - 1);
}

/**
 * Returns a function that gives the number of the line at an offset. Each call scans only the text between
 * its offset and that of the previous call.
 */
export function lineCounter(text: string): (offset: number) => number {
  let [number, start, end] = [1, 0, -1];
  const endOfLine = (): number => text.indexOf("\n", start) + 1 || Infinity;
  return (offset) => {
    if (end < 0) end = endOfLine();
    for (; offset < start; number--) {
      end = start;
      start = end < 2 ? 0 : text.lastIndexOf("\n", end - 2) + 1;
    }
    for (; end <= offset; number++) {
      start = end;
      end = endOfLine();
    }
    return number;
  };
}

/** Where the line with this number starts; the text's length if there is none. */
export function startOfLine(text: string, number: number): number {
  let start = 0;
  for (let line = 1; line < number && start < text.length; line++)
    start = text.indexOf("\n", start) + 1 || text.length;
  return start;
}

/** Yields each line of a range with its offset, without its line ending or a byte order mark. */
export function* eachLine(text: string, range: OffsetRange): Generator<[line: string, start: number]> {
  for (let start = range.start + Number(text[range.start] === "\ufeff"); start < range.end; ) {
    const end = Math.min(text.indexOf("\n", start) + 1 || Infinity, range.end + 1) - 1;
    yield [text.slice(start, end > start && text[end - 1] === "\r" ? end - 1 : end), start];
    start = end + 1;
  }
}
