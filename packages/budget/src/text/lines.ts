// Lines end at a line feed, and are numbered from 1. A line feed at the very end starts no line.
import type { Stretch } from "./stretch.js";

export function linesOf(text: string): string[] {
  const lines = text.split(/\r?\n/);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

export function lineCount(text: string): number {
  return text === "" ? 0 : lineCounter(text)(text.length - 1);
}

/** Gives the number of the line at an offset. Each call costs a reading of the text between its offset and the one before. */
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

/** The lines of a stretch, each with its offset, and without its line end or a byte order mark. */
export function* eachLine(text: string, stretch: Stretch): Generator<[line: string, start: number]> {
  for (let start = stretch.start + Number(text[stretch.start] === "\ufeff"); start < stretch.end; ) {
    const end = Math.min(text.indexOf("\n", start) + 1 || Infinity, stretch.end + 1) - 1;
    yield [text.slice(start, end > start && text[end - 1] === "\r" ? end - 1 : end), start];
    start = end + 1;
  }
}
