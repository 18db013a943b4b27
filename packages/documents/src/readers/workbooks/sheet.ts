// Collects a workbook's cells, and writes each sheet as CSV. The readers in this folder (xlsx.ts, xls.ts and
// ods.ts) all fill `Sheet`s, and call `workbookText`. CSV loses units, merged cells and which rows are
// hidden, so remarks tell the model about those, or its queries would give wrong answers.
import { counted } from "@toolpipe/core/internal";
import {
  CORRUPT,
  type DocumentFailure,
  type FileText,
  MAX_TEXT_LENGTH,
  nonEmpty,
  shortList,
  TOO_LONG,
  UnreadableFileError,
} from "../../jobs.js";

/**
 * Cells keep their positions, because formulas refer to them. But a longer gap of empty rows or columns is
 * shortened to this many.
 */
const MAX_GAP = 50;
const MAX_UNITS = 100;
const MAX_COLUMNS = 16_384;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]\d+)?$/i;

export const NO_COMMENTS = "without its comments";
export const NO_DRAWINGS = "without its charts, shapes and pictures";

/** The first column of a merged cell, and its first and last row, all counting from 0. */
interface MergedCell {
  top: number;
  left: number;
  bottom: number;
}

export class Sheet {
  /** Why the sheet has no cells, if it has none. The model reads it after "This sheet is". */
  emptyReason: "empty" | "a chart, which is not read" | "corrupt" = "empty";
  /** How many rows and columns are hidden. */
  hiddenCount = 0;
  /** How many cells show a formula because no value was saved for it. */
  unsavedFormulaCount = 0;
  /**
   * For each unit that numbers are displayed with: an example such as "0.25 as 25%", and the columns that use
   * it.
   */
  readonly units = new Map<string, { example: string; columns: Set<number> }>();
  /** The latest example for each column, so that a column's other cells can be skipped cheaply. */
  readonly #lastExamples: string[] = [];
  readonly merges: MergedCell[] = [];
  readonly #rows = new Map<number, string[]>();
  readonly #columns = new Set<number>();
  #length = 0;

  constructor(
    readonly name: string,
    readonly isHidden: boolean,
  ) {}

  set(row: number, column: number, text: string): void {
    if (text === "") return;
    if (!(row >= 0 && column >= 0 && column < MAX_COLUMNS))
      throw new SyntaxError("A cell lies outside its sheet");
    // The total length is limited, because a few bytes of a file can repeat one long text in a million cells.
    this.#length += text.length + 1;
    if (this.#length > MAX_TEXT_LENGTH) throw new UnreadableFileError(TOO_LONG);
    if (!this.#rows.has(row)) this.#rows.set(row, []);
    (this.#rows.get(row) as string[])[column] = text;
    this.#columns.add(column);
  }

  /** Records that a column displays its numbers with a unit. `example` comes from `unitExample`. */
  recordUnit(column: number, example: string | undefined): void {
    if (example === undefined || example === this.#lastExamples[column]) return;
    this.#lastExamples[column] = example;
    // Examples that differ only in their numbers have the same unit.
    const unit = example.replace(/[\d\s.,()-]/g, "");
    // The example goes into a note that may be put inside a JSON string, so it must have no character that
    // needs an escape.
    const known = this.units.get(unit) ?? {
      example: example.replace(/["\\\p{Cc}]/gu, "'"),
      columns: new Set(),
    };
    known.columns.add(column);
    if (this.units.size < MAX_UNITS) this.units.set(unit, known);
  }

  get isEmpty(): boolean {
    return this.#rows.size === 0;
  }

  /**
   * Repeats the text of each merged cell in the rows that it spans, so that a query finds all those rows. A
   * number is not repeated, since a sum would count it more than once; its column is returned in
   * `numberColumns` instead. Text is never repeated to the right, where a title would look like a header row.
   */
  fillMerges(): { hasRepeated: boolean; numberColumns: Set<number> } {
    const filled = { hasRepeated: false, numberColumns: new Set<number>() };
    const lastRow = [...this.#rows.keys()].reduce((last, row) => Math.max(last, row), 0);
    for (const { top, left, bottom } of this.merges) {
      const text = this.#rows.get(top)?.[left];
      if (text === undefined) continue;
      for (let row = top + 1; row <= Math.min(bottom, lastRow); row++) {
        // An empty row stays empty, and a cell that has its own text keeps it.
        if (!this.#rows.has(row) || this.#rows.get(row)?.[left] !== undefined) continue;
        if (NUMBER.test(text)) filled.numberColumns.add(left);
        else {
          this.set(row, left, text);
          filled.hasRepeated = true;
        }
      }
    }
    return filled;
  }

  toCsv(): string {
    const [rows, columns] = [withShortGaps(this.#rows.keys()), withShortGaps(this.#columns)];
    if (rows.length * columns.length > MAX_TEXT_LENGTH) throw new UnreadableFileError(TOO_LONG);
    const quoted = (text = ""): string => (/[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
    const lines = rows.map((row) => {
      const cells = this.#rows.get(row);
      return columns.map((column) => quoted(cells?.[column])).join(",");
    });
    return lines.join("\n");
  }
}

/**
 * The row or column indexes to write: all from 0 to the last one used, with long gaps shortened to `MAX_GAP`.
 */
function withShortGaps(used: Iterable<number>): number[] {
  const places: number[] = [];
  for (const place of Float64Array.from(used).sort())
    for (let each = Math.max((places.at(-1) ?? -1) + 1, place - MAX_GAP); each <= place; each++)
      places.push(each);
  return places;
}

/**
 * Returns each sheet as a page of CSV, with the remarks for the note to the model. `readerRemarks` are
 * appended to those.
 */
export function workbookText(sheets: Sheet[], readerRemarks: string[]): FileText | DocumentFailure {
  const corrupt = sheets.filter(({ emptyReason }) => emptyReason === "corrupt");
  if (corrupt.length === sheets.length) return CORRUPT;
  const merged = new Map(sheets.map((sheet) => [sheet, sheet.fillMerges()]));
  const text = sheets.map((sheet, index) => ({
    heading: `Sheet ${index + 1} of ${sheets.length}: ${sheet.name}${sheet.isHidden ? " (hidden)" : ""}`,
    text: sheet.isEmpty ? `[This sheet is ${sheet.emptyReason}.]` : sheet.toCsv(),
  }));
  const nameOf = (columns: Set<number>, sheet: Sheet): string => {
    const letters = shortList([...columns].sort((a, b) => a - b).map(columnLetters));
    return `column ${letters}${sheets.length > 1 ? ` of sheet ${sheets.indexOf(sheet) + 1}` : ""}`;
  };
  const units = sheets.flatMap((sheet) =>
    [...sheet.units.values()].map(({ example, columns }) => `${example} in ${nameOf(columns, sheet)}`),
  );
  const mergedNumbers = [...merged].flatMap(([sheet, { numberColumns }]) =>
    numberColumns.size > 0 ? nameOf(numberColumns, sheet) : [],
  );
  const withHiddenCells = sheets.flatMap((sheet, index) =>
    sheet.hiddenCount > 0 && !sheet.isEmpty ? index + 1 : [],
  );
  const formulas = sheets.reduce((sum, sheet) => sum + sheet.unsavedFormulaCount, 0);
  const remarks = nonEmpty(
    `${counted(sheets.length, "sheet")} as CSV`,
    corrupt.length > 0 && `${counted(corrupt.length, "sheet")} corrupt`,
    [...merged.values()].some(({ hasRepeated }) => hasRepeated) &&
      "the text of a merged cell is repeated in each of its rows",
    mergedNumbers.length > 0 &&
      `a number that is merged over several rows stands only in the first, in ${shortList(mergedNumbers)}`,
    formulas > 0 &&
      `${counted(formulas, "cell")} with no saved value ${formulas === 1 ? "shows its formula" : "show their formulas"}`,
    withHiddenCells.length > 0 &&
      `rows or columns that are hidden or filtered out are included, in sheet ${shortList(withHiddenCells)}`,
    units.length > 0 && `numbers are given without their format, which shows ${shortList(units)}`,
    ...readerRemarks,
  );
  return { text, remarks };
}

function columnLetters(column: number): string {
  return (
    (column < 26 ? "" : columnLetters(Math.floor(column / 26) - 1)) + String.fromCharCode(65 + (column % 26))
  );
}
