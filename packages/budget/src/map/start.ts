// Finds where to end the short start of the text that a cut result shows with its map. It prefers the end of
// a record or a line, so that the model sees whole examples.
import { clip } from "../slice.js";
import { type CursorContainer, JsonCursor } from "../text/json-cursor.js";
import { indexAt, type OffsetRange } from "../text/range.js";

/** A start has about this many characters of the data, or up to twice as many to show its first record whole. */
export const START_LENGTH = 800;
/** The most characters that are shown of the text before the data. */
export const MAX_LEAD = 1200;

/**
 * Where the data starts, and the ranges of those of its JSON values that a start may show. `values` is empty
 * for a table, or for a notation other than JSON.
 */
export interface DataStart {
  start: number;
  values: OffsetRange[];
}

export function dataStartOf({ start, values }: DataStart): DataStart {
  const shown = values.slice(0, Math.max(indexAt(values, MAX_LEAD + 2 * START_LENGTH), 0) + 1);
  return { start, values: shown.map(({ start, end }) => ({ start, end })) };
}

export function endOfDataStart(text: string, data: DataStart, limit: number): number {
  if (data.start > Math.min(MAX_LEAD, limit)) return endOfLines(text, MAX_LEAD, limit);
  const short = Math.min(data.start + START_LENGTH, limit);
  const long = Math.min(short + START_LENGTH, limit);
  return (
    endOfRecord(text, data, short) ?? endOfRecord(text, data, long) ?? endOfField(text, data, short) ?? short
  );
}

/**
 * Returns the last line end within a text's first `length` characters, or else within twice as many, or else
 * `length` itself. It is never past `limit`.
 */
export function endOfLines(text: string, length: number, limit: number): number {
  const end = Math.min(length, limit);
  return endOfLine(text, 0, end) ?? endOfLine(text, 0, Math.min(end + length, limit)) ?? end;
}

/**
 * Writes a preface: the start of a text inside a result, which is shown in place of the result's own start.
 * `name` says which text it is.
 */
export function prefaceOf(name: string, text: string): string {
  const end = endOfLines(text, START_LENGTH, START_LENGTH);
  return `[${name} starts:]\n${clip(text, end < START_LENGTH / 2 || text.length <= START_LENGTH ? START_LENGTH : end, "")}`;
}

/** The last line end after `from` and up to `limit`. */
function endOfLine(text: string, from: number, limit: number): number | undefined {
  const length = text.slice(from, limit).lastIndexOf("\n") + 1;
  return length > 0 ? from + length : undefined;
}

/**
 * The last end of a record up to `limit`. A record is a row, a JSON line, or an item of the outermost list
 * that is open there.
 */
function endOfRecord(text: string, { start, values }: DataStart, limit: number): number | undefined {
  if (values.length === 0) return endOfRow(text, start, limit);
  const index = Math.max(indexAt(values, limit), 0);
  const value = values[index] as OffsetRange;
  const before = value.end <= limit ? value : values[index - 1];
  if (before) return withLineEnd(text, before.end, limit);
  // An object counts as a list if it has several members, and all are objects or arrays.
  const list = openAt(text, value.start, limit).find(({ isArray, ended, endedContainers }) =>
    isArray ? ended > 0 : ended > 1 && endedContainers >= ended,
  );
  return list && withLineEnd(text, list.lastEnd, limit);
}

/** For JSON whose first record is too long, returns the end of a line, or else the end of a field. */
function endOfField(text: string, { start }: DataStart, limit: number): number | undefined {
  return (
    endOfLine(text, start, limit) ?? openAt(text, start, limit).findLast(({ ended }) => ended > 0)?.lastEnd
  );
}

function openAt(text: string, start: number, limit: number): CursorContainer[] {
  const cursor = new JsonCursor(text, start);
  cursor.advanceTo(limit);
  return cursor.open;
}

function withLineEnd(text: string, end: number, limit: number): number {
  return end + (/^,?\r?\n/.exec(text.slice(end, limit))?.[0].length ?? 0);
}

/**
 * The last end of a table's row up to `limit`. A line break between quotes is inside a cell, and ends no row.
 */
function endOfRow(text: string, start: number, limit: number): number | undefined {
  let [end, isQuoted]: [number | undefined, boolean] = [undefined, false];
  for (const { index, 0: found } of text.slice(start, limit).matchAll(/"|\r?\n|\r/g)) {
    if (found === '"') isQuoted = !isQuoted;
    else if (!isQuoted) end = start + index + found.length;
  }
  return end;
}
