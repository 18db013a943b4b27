// Maps the plain lines among JSON values, for the note of a cut result. They matter because a program that
// logs in JSON still writes its crash as plain lines.
import type { LineIndexedText } from "../formats/part.js";
import type { OffsetRange } from "../text/range.js";
import { groupLines, type LineGroup } from "./line-groups.js";
import { lineFor } from "./lines-map.js";
import type { RenderMap } from "./render.js";

const TITLE = "Lines that are no JSON:";
const MAX_LENGTH = 1600;
const LINE_LENGTH = 200;
/** The room for the line that counts what is left out. */
const MORE_LENGTH = 50;

/** `gaps` are the ranges of plain text. Similar lines are shown once, and the most severe get room first. */
export function mapOfLinesIn({ text, lineAt }: LineIndexedText, gaps: OffsetRange[]): RenderMap {
  let found: { lines: string[]; numbers: number[]; groups: LineGroup[] } | undefined;
  function groupGapLines(): NonNullable<typeof found> {
    const [lines, numbers]: [string[], number[]] = [[], []];
    for (const { start, end } of gaps) {
      for (const { index, 0: line } of text.slice(start, end).matchAll(/\S.*/g)) {
        lines.push(line);
        numbers.push(lineAt(start + index));
      }
    }
    return { lines, numbers, groups: groupLines(lines).sort((a, b) => b.severity - a.severity) };
  }
  return (maxLength) => {
    found ??= groupGapLines();
    const { lines, numbers, groups } = found;
    const shown: [number, string][] = [];
    let [room, hidden] = [Math.min(maxLength, MAX_LENGTH) - TITLE.length - MORE_LENGTH, lines.length];
    for (const group of groups) {
      const line = lineFor(group, lines, LINE_LENGTH, (index) => numbers[index] as number);
      room -= line.length + 1;
      if (room < 0) break;
      shown.push([group.first, line]);
      hidden -= group.count;
    }
    if (shown.length === 0) return [];
    const more = shown.length < groups.length ? [`(${hidden} more such lines are left out.)`] : [];
    return [TITLE, ...shown.sort(([a], [b]) => a - b).map(([, line]) => line), ...more];
  };
}
