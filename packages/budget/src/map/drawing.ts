// A map is drawn for the room that there is.
import { clip } from "../slice.js";

/** Gives the lines of a map in at most about this many characters, the most needed first. */
export type DrawMap = (maxLength: number) => string[];

/** Writes a call of `read_result` for this result. */
export type WriteCall = (args: Record<string, string | number>) => string;

export interface Outline {
  map?: DrawMap;
  /** Whether the text is for reading, so that it gets nearly all of the room, and the map little. */
  fills?: boolean;
  /** Where a short start ends, given where it would have to at the latest. */
  endOfStart?(limit: number): number;
}

/** Gives each section the room that those before it have left. */
export function inTurn(maxLength: number, sections: (DrawMap | undefined)[]): string[] {
  const lines: string[] = [];
  for (const draw of sections) lines.push(...(draw?.(maxLength - lines.join("\n").length) ?? []));
  return lines;
}

const SHORTENED = "The rest of this map is left out.";

/** As many of a map's first lines as fit a length, and a line that says so if those are not all. */
export function shortened(lines: string[], maxLength: number): string[] {
  if (lines.join("\n").length <= maxLength) return lines;
  let length = SHORTENED.length;
  const count = lines.findIndex((line) => {
    length += line.length + 1;
    return length > maxLength;
  });
  return [
    ...(count === 0 ? [clip(lines[0] as string, maxLength - SHORTENED.length - 2)] : lines.slice(0, count)),
    SHORTENED,
  ];
}
