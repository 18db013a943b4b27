// The types that describe how a cut result is shown, and the helpers that render its map (the outline of the
// whole result) to fit a given number of characters.

import type { QueryArguments } from "../read/calls.js";
import { clip } from "../slice.js";
import type { ResultSignature, SeenResult } from "./similarity.js";
import type { DataStart } from "./start.js";

/**
 * The most characters in a map. With a short start and one answer, a first call then costs a model less than
 * 8,000 characters.
 */
export const MAX_MAP_LENGTH = 5000;
/** A map with less room than this would say nothing of use. */
export const MIN_MAP_LENGTH = 300;

/** Renders the lines of a map in at most about this many characters, the most important first. */
export type RenderMap = (maxLength: number) => string[];

/** Writes a call of `read_result` for this result. */
export type WriteCall = (args: QueryArguments) => string;

/** How a cut result is shown: how much of the start of its text, and with which map. */
export interface CutPreview {
  map?: RenderMap;
  /**
   * How much of the room the text gets: a little (`"short"`, the default), up to about half (`"long"`), or
   * nearly all (`"filling"`). The map may have the rest.
   */
  start?: "short" | "long" | "filling";
  /** Returns the offset at which the shown start ends, which is at most `limit`. */
  endOfStart?(limit: number): number;
  /**
   * Shown in place of an uninformative start. For example, an HTML page starts with styles, so the start of
   * its visible text is shown.
   */
  preface?: string;
  /** Whether the text is a file that the model may read in full as well as query. */
  mayBeReadWhole?: boolean;
}

/**
 * A preview as a format produces it. The end of its start is given as data and not as a function, since it
 * may have to be sent from a worker thread.
 */
export interface PreviewSpec extends Pick<CutPreview, "map" | "preface" | "mayBeReadWhole"> {
  /** Whether the text is meant to be read, so that it gets nearly all of the room, and the map little. */
  fillsBudget?: boolean;
  /** Where the start ends: at the end of a line, at the end of a record of the data, or at this offset. */
  start?: "lines" | DataStart | number;
  /**
   * How many nested inner texts the map names. Each has its own id, as the visible text of an HTML page does.
   */
  innerTextCount?: number;
  /**
   * The signature by which this result is compared with earlier ones, and the shorter preview for a caller
   * who has seen a similar result.
   */
  similarity?: { own: ResultSignature; repeatPreview(seen: SeenResult): PreviewSpec };
}

/** Each version of a map has at most this share of the length of the previous one. */
const STEP = 0.85;

/**
 * Renders a map in ever shorter versions. Only the main thread knows how much room there is, and this lets it
 * pick a version without doing the rendering.
 */
export function mapVersions(map: RenderMap, longest = MAX_MAP_LENGTH, shortest = MIN_MAP_LENGTH): string[][] {
  const drawn: string[][] = [];
  for (let maxLength = longest; ; ) {
    const lines = truncateMap(map(maxLength), maxLength);
    const { length } = lines.join("\n");
    drawn.push(lines);
    if (length <= shortest || maxLength === shortest) return drawn;
    maxLength = Math.max(Math.floor(Math.min(length, maxLength) * STEP), shortest);
  }
}

/** Renders the sections of a map in order, each in the room that the earlier ones have left. */
export function renderSections(maxLength: number, sections: (RenderMap | undefined)[]): string[] {
  const lines: string[] = [];
  for (const draw of sections) lines.push(...(draw?.(maxLength - lines.join("\n").length) ?? []));
  return lines;
}

const SHORTENED = "The rest of this map is left out.";

/** Keeps as many of a map's first lines as fit, and adds a line that says so if any are dropped. */
export function truncateMap(lines: string[], maxLength: number): string[] {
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
