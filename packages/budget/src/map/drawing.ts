// A map is drawn for the room that there is.

import type { QueryArguments } from "../read/calls.js";
import { clip } from "../slice.js";
import type { Likeness, Seen } from "./likeness.js";
import type { DataStart } from "./start.js";

/** With a short start and one answer, a first call then costs a model less than 8,000 characters. */
export const MAX_MAP_LENGTH = 5000;
/** A map with less room than this would say nothing of use. */
export const MIN_MAP_LENGTH = 300;

/** Gives the lines of a map in at most about this many characters, the most needed first. */
export type DrawMap = (maxLength: number) => string[];

/** Writes a call of `read_result` for this result. */
export type WriteCall = (args: QueryArguments) => string;

export interface Outline {
  map?: DrawMap;
  /** How much of the room the text gets: little, up to half, or nearly all. The map may have the rest. */
  start?: "short" | "long" | "filling";
  /** Where a short start ends, given where it would have to at the latest. */
  endOfStart?(limit: number): number;
  /** Shown in place of a start that would say nothing, as the visible text of a page is for its styles. */
  preface?: string;
  /** Whether it is a file to be read, as well as asked about. */
  mayBeWantedWhole?: boolean;
}

/** An outline as a format gives it. Its start is told as data, since it may have to leave a worker thread. */
export interface Sketch extends Pick<Outline, "map" | "preface" | "mayBeWantedWhole"> {
  /** Whether the text is for reading, so that it gets nearly all of the room, and the map little. */
  fills?: boolean;
  /** A number is the offset at which the start ends. */
  start?: "lines" | DataStart | number;
  /** How many texts inside one another, each with an id of its own, the map names. */
  namesInner?: number;
  /** What tells whether it is like an earlier result, and the sketch for a caller who has seen such a one. */
  likeness?: { own: Likeness; again(seen: Seen): Sketch };
}

/** Each drawing of a map has at most this share of the length of the one before. */
const STEP = 0.85;

/** A map in ever shorter forms. Only the main thread knows how much room there is, and it shouldn't have to draw. */
export function drawings(map: DrawMap, longest = MAX_MAP_LENGTH, shortest = MIN_MAP_LENGTH): string[][] {
  const drawn: string[][] = [];
  for (let maxLength = longest; ; ) {
    const lines = shortened(map(maxLength), maxLength);
    const { length } = lines.join("\n");
    drawn.push(lines);
    if (length <= shortest || maxLength === shortest) return drawn;
    maxLength = Math.max(Math.floor(Math.min(length, maxLength) * STEP), shortest);
  }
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
