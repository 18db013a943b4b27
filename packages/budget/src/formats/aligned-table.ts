// Finds tables whose columns are aligned by spaces, as kubectl, docker and ps print them, and makes each a
// part (data that jq can query). Blank lines may separate several tables.

import { quoted } from "../slice.js";
import { eachLine } from "../text/lines.js";
import type { OffsetRange } from "../text/range.js";
import type { DataPart, LineIndexedText } from "./part.js";
import { headerOf } from "./table/csv-dialect.js";
import { TableBuilder } from "./table/table.js";
import { wholeFormat } from "./whole-text.js";

const MAX_TABLES = 50;
/** The longest header line. Every column starts within this width, though the last may extend past it. */
const MAX_WIDTH = 4000;
const SAMPLE_ROWS = 100;
const RULED = /^(?=.{0,20}(?:---|===|───))[-=─+ ]*$/;
const HAS_GAP = /\S {2}.*\S/;

export const findAlignedTables = wholeFormat({
  opening: /^[^\r\n]*\S {2,}\S/m,
  read(source, body) {
    const parts: DataPart[] = [];
    const blank = /\n[ \r\n]*\n/g;
    for (let start = body.start; start < body.end; start = blank.lastIndex || body.end) {
      blank.lastIndex = start;
      const end = Math.min(blank.exec(source.text)?.index ?? Infinity, body.end);
      const part = parts.length < MAX_TABLES ? readTable(source, { start, end }) : undefined;
      if (!part) return undefined;
      parts.push(part);
    }
    return { parts };
  },
});

/**
 * A line that can be indexed by character. Programs align by characters, so a line with surrogate pairs is
 * split into an array.
 */
type LineCharacters = string | string[];

const charactersOf = (line: string): LineCharacters => (/[\ud800-\udbff]/.test(line) ? [...line] : line);

function sliceOf(line: LineCharacters, { start, end }: OffsetRange): string {
  const slice = line.slice(start, end);
  return typeof slice === "string" ? slice : slice.join("");
}

function readTable(source: LineIndexedText, place: OffsetRange): DataPart | undefined {
  const { text, lineAt } = source;
  const [[headerLine = ""] = [], [second = "", secondStart = place.end] = []] = eachLine(text, place);
  // Cells that are padded around another separator are left to the CSV format.
  if (/[,;\t]|\s\|\s/.test(headerLine) || headerLine.length > MAX_WIDTH || !HAS_GAP.test(headerLine))
    return undefined;
  const isRuled = RULED.test(second);
  const rows = { start: isRuled ? secondStart + second.length + 1 : secondStart, end: place.end };
  const header = charactersOf(headerLine);
  const columns = columnRangesOf(header, text, rows);
  if (!columns || columns.length < 2) return undefined;
  const written = columns.map((column) => sliceOf(header, column));
  const names = written.map((name) => name.trim());
  // Only a first column that numbers the rows may lack a name. Two names in one column show that some row
  // crosses the gap between them, so the text is not a table.
  if (names.some((name, index) => name.includes("  ") || (index > 0 && !/[\p{L}#]/u.test(name))))
    return undefined;

  const table = new TableBuilder(source, {
    ...place,
    notation: "table",
    separator: " ",
    header: names,
    width: names.length,
  });
  const sample: string[][] = [];
  for (const [line, start] of eachLine(text, rows)) {
    if (RULED.test(line) || /^\r?$/.test(line)) continue;
    const characters = charactersOf(line);
    const padded = columns.map((column) => sliceOf(characters, column));
    const cells = padded.map((cell) => cell.trim());
    const isAligned = padded.every(
      (cell, index) => index === padded.length - 1 || isAlignedWith(cell, written[index]),
    );
    if (!isAligned || cells.filter(Boolean).length < 2 || line.includes("\t") || table.isTooLarge)
      return undefined;
    if (sample.length < SAMPLE_ROWS) sample.push(cells);
    table.add(cells, { start, end: start + line.length });
  }
  const found = headerOf(names, sample);
  const isCapitals = headerLine === headerLine.toUpperCase() && !/\d\d/.test(headerLine);
  const isSure = isRuled || (found && isCapitals) || found === "sure";
  // A header that is only likely must have three or more short, plain names. The model is then warned, in a
  // remark in which "." is jq's input.
  const isLikely =
    found && names.length > 2 && names.every((name) => /^[\p{L}_][\p{L}\d_ ./()-]{0,24}$/u.test(name));
  if (sample.length === 0 || !(isSure || isLikely)) return undefined;
  const doubt = `Line ${lineAt(place.start)} is taken for the header, and is no row of . : ${quoted(names.join(" "))}.`;
  const part = table.toPart(isSure ? [] : [doubt]);
  return part && { ...part, isLikeRecord: (line) => HAS_GAP.test(line) };
}

/**
 * Whether a cell starts or ends where its column's name does. A number always passes, since it may be aligned
 * at its decimal point.
 */
function isAlignedWith(cell: string, name = ""): boolean {
  const start = cell.search(/\S/);
  if (start < 0 || start === name.search(/\S/) || name.trim() === "") return true;
  return [...cell.trimEnd()].length === [...name.trimEnd()].length || /^ *-?[\d.]+ *$/.test(cell);
}

/**
 * Finds the character range of each column. Columns are separated by positions that are blank in the header
 * and in every row.
 */
function columnRangesOf(header: LineCharacters, text: string, rows: OffsetRange): OffsetRange[] | undefined {
  const hasCell = new Uint8Array(header.length);
  const isFree = (at: number): boolean => hasCell[at] === 0 && header[at] === " ";
  let count = 0;
  for (const [line] of eachLine(text, rows)) {
    if (RULED.test(line)) continue;
    const characters = charactersOf(line);
    for (let at = Math.min(characters.length, header.length) - 1; at >= 0; at--)
      if (characters[at] !== " ") hasCell[at] = 1;
    // Most texts are not tables, and their first lines show that, so give up early.
    if (++count === SAMPLE_ROWS && !hasCell.some((_, at) => isFree(at))) return undefined;
  }
  // A run is a range of adjacent positions that are filled in the header or in some row.
  const runs: (OffsetRange & { isNamed: boolean; hasCells: boolean })[] = [];
  for (let at = 0; at < header.length; at++) {
    if (isFree(at)) continue;
    if (runs.at(-1)?.end !== at) runs.push({ start: at, end: at, isNamed: false, hasCells: false });
    const run = runs.at(-1) as (typeof runs)[number];
    run.end++;
    run.isNamed ||= header[at] !== " ";
    run.hasCells ||= hasCell[at] === 1;
  }

  const gapBefore = (index: number): number =>
    (runs[index]?.start ?? Infinity) - (runs[index - 1]?.end ?? -Infinity);
  /**
   * Whether only the single space between two words of a column's name separates this run from the previous
   * one.
   */
  const isInName = ({ start }: OffsetRange): boolean =>
    header[start] !== " " && (header[start - 2] ?? " ") !== " ";
  const hasOwnCells = (index: number): boolean => !!runs[index]?.hasCells && !!runs[index - 1]?.hasCells;
  // A program that separates its columns by single spaces does so more than once.
  const isTight =
    runs.filter((run, index) => run.isNamed && gapBefore(index) === 1 && hasOwnCells(index)).length > 1;
  const starts = runs.filter((run, index) => {
    const before = runs[index - 1];
    if (!before) return true;
    // A run with no name above it is nearer to one of the names beside it, and belongs to that column. If
    // that is the next name, the column starts at this run, and not at the name.
    if (!run.isNamed) return before.isNamed && gapBefore(index + 1) < gapBefore(index);
    if (!before.isNamed && runs[index - 2]?.isNamed && gapBefore(index) < gapBefore(index - 1)) return false;
    return !isInName(run) || (isTight && hasOwnCells(index));
  });
  return starts.map(({ start }, index) => ({ start, end: starts[index + 1]?.start ?? Infinity }));
}
