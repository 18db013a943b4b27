// The map of the plain lines among JSON values. A program that logs in JSON writes its crash in plain lines.
import type { LinedText } from "../formats/part.js";
import type { Stretch } from "../text/stretch.js";
import type { DrawMap } from "./drawing.js";
import { type Kind, kindsOf } from "./line-kinds.js";
import { lineFor } from "./lines-map.js";

const TITLE = "Lines that are no JSON:";
const MAX_LENGTH = 1600;
const LINE_LENGTH = 200;
const MORE_LENGTH = 50;

export function mapOfLinesIn({ text, lineAt }: LinedText, gaps: Stretch[]): DrawMap {
  let found: { lines: string[]; numbers: number[]; kinds: Kind[] } | undefined;
  function fold(): NonNullable<typeof found> {
    const [lines, numbers]: [string[], number[]] = [[], []];
    for (const { start, end } of gaps) {
      for (const { index, 0: line } of text.slice(start, end).matchAll(/\S.*/g)) {
        lines.push(line);
        numbers.push(lineAt(start + index));
      }
    }
    return { lines, numbers, kinds: kindsOf(lines).sort((a, b) => b.severity - a.severity) };
  }
  return (maxLength) => {
    found ??= fold();
    const { lines, numbers, kinds } = found;
    const shown: [number, string][] = [];
    let [room, hidden] = [Math.min(maxLength, MAX_LENGTH) - TITLE.length - MORE_LENGTH, lines.length];
    for (const kind of kinds) {
      const line = lineFor(kind, lines, LINE_LENGTH, (index) => numbers[index] as number);
      room -= line.length + 1;
      if (room < 0) break;
      shown.push([kind.first, line]);
      hidden -= kind.count;
    }
    if (shown.length === 0) return [];
    const more = shown.length < kinds.length ? [`(${hidden} more such lines are left out.)`] : [];
    return [TITLE, ...shown.sort(([a], [b]) => a - b).map(([, line]) => line), ...more];
  };
}
