// A workbook's sheets as CSV, whatever the format of its file, with the remarks that keep a query from going wrong.
import { counted } from "@toolpipe/core/internal";
import {
  CORRUPT,
  type Failure,
  type FileText,
  MAX_TEXT_LENGTH,
  said,
  someOf,
  TOO_LONG,
  Unreadable,
} from "../../reading.js";

/** Cells keep their places, which formulas refer to, but a longer gap of empty rows or columns is shortened to this. */
const MAX_GAP = 50;
const MAX_UNITS = 100;
const MAX_COLUMNS = 16_384;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]\d+)?$/i;

export const NO_COMMENTS = "without its comments";
export const NO_DRAWINGS = "without its charts, shapes and pictures";

/** The first column of a merged cell, and its first and last row. They count from 0. */
interface Merge {
  top: number;
  left: number;
  bottom: number;
}

export class Sheet {
  /** Said in place of the cells of a sheet that has none to give. */
  absence: "empty" | "a chart, which is not read" | "corrupt" = "empty";
  /** How many rows and columns are hidden. */
  hidden = 0;
  /** How many formulas stand in place of a value that was not saved. */
  formulas = 0;
  /** For each unit that numbers are shown with, an example such as "0.25 as 25%", and the columns that have it. */
  readonly units = new Map<string, { example: string; columns: Set<number> }>();
  readonly #lastExamples: string[] = [];
  readonly merges: Merge[] = [];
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
    // A few bytes of a file can stand for one long text in a million cells.
    this.#length += text.length + 1;
    if (this.#length > MAX_TEXT_LENGTH) throw new Unreadable(TOO_LONG);
    if (!this.#rows.has(row)) this.#rows.set(row, []);
    (this.#rows.get(row) as string[])[column] = text;
    this.#columns.add(column);
  }

  noteUnit(column: number, example: string | undefined): void {
    if (example === undefined || example === this.#lastExamples[column]) return;
    this.#lastExamples[column] = example;
    const unit = example.replace(/[\d\s.,()-]/g, "");
    // The note may take the place of a string in JSON, so it has nothing that needs an escape.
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
   * Repeats the text of each merged cell in the rows that it spans, so that a query finds them all. A number would then
   * count more than once, so it stays in its first row, and its column is returned. A title is not repeated to its right,
   * where it would pass for a header.
   */
  fillMerges(): { hasRepeated: boolean; ofNumbers: Set<number> } {
    const filled = { hasRepeated: false, ofNumbers: new Set<number>() };
    const lastRow = [...this.#rows.keys()].reduce((last, row) => Math.max(last, row), 0);
    for (const { top, left, bottom } of this.merges) {
      const text = this.#rows.get(top)?.[left];
      if (text === undefined) continue;
      for (let row = top + 1; row <= Math.min(bottom, lastRow); row++) {
        if (!this.#rows.has(row) || this.#rows.get(row)?.[left] !== undefined) continue;
        if (NUMBER.test(text)) filled.ofNumbers.add(left);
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
    if (rows.length * columns.length > MAX_TEXT_LENGTH) throw new Unreadable(TOO_LONG);
    const quoted = (text = ""): string => (/[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
    const lines = rows.map((row) => {
      const cells = this.#rows.get(row);
      return columns.map((column) => quoted(cells?.[column])).join(",");
    });
    return lines.join("\n");
  }
}

/** The places from 0 up to the last of those that are used. */
function withShortGaps(used: Iterable<number>): number[] {
  const places: number[] = [];
  for (const place of Float64Array.from(used).sort())
    for (let each = Math.max((places.at(-1) ?? -1) + 1, place - MAX_GAP); each <= place; each++)
      places.push(each);
  return places;
}

/** `more` are the remarks of the file's own reader. */
export function workbookText(sheets: Sheet[], more: string[]): FileText | Failure {
  const corrupt = sheets.filter(({ absence }) => absence === "corrupt");
  if (corrupt.length === sheets.length) return CORRUPT;
  const merged = new Map(sheets.map((sheet) => [sheet, sheet.fillMerges()]));
  const text = sheets.map((sheet, index) => ({
    heading: `Sheet ${index + 1} of ${sheets.length}: ${sheet.name}${sheet.isHidden ? " (hidden)" : ""}`,
    text: sheet.isEmpty ? `[This sheet is ${sheet.absence}.]` : sheet.toCsv(),
  }));
  const nameOf = (columns: Set<number>, sheet: Sheet): string => {
    const letters = someOf([...columns].sort((a, b) => a - b).map(lettersOf));
    return `column ${letters}${sheets.length > 1 ? ` of sheet ${sheets.indexOf(sheet) + 1}` : ""}`;
  };
  const units = sheets.flatMap((sheet) =>
    [...sheet.units.values()].map(({ example, columns }) => `${example} in ${nameOf(columns, sheet)}`),
  );
  const mergedNumbers = [...merged].flatMap(([sheet, { ofNumbers }]) =>
    ofNumbers.size > 0 ? nameOf(ofNumbers, sheet) : [],
  );
  const hiding = sheets.flatMap((sheet, index) => (sheet.hidden > 0 && !sheet.isEmpty ? index + 1 : []));
  const formulas = sheets.reduce((sum, sheet) => sum + sheet.formulas, 0);
  const remarks = said(
    `${counted(sheets.length, "sheet")} as CSV`,
    corrupt.length > 0 && `${counted(corrupt.length, "sheet")} corrupt`,
    [...merged.values()].some(({ hasRepeated }) => hasRepeated) &&
      "the text of a merged cell is repeated in each of its rows",
    mergedNumbers.length > 0 &&
      `a number that is merged over several rows stands only in the first, in ${someOf(mergedNumbers)}`,
    formulas > 0 &&
      `${counted(formulas, "cell")} with no saved value ${formulas === 1 ? "shows its formula" : "show their formulas"}`,
    hiding.length > 0 &&
      `rows or columns that are hidden or filtered out are included, in sheet ${someOf(hiding)}`,
    units.length > 0 && `numbers are given without their format, which shows ${someOf(units)}`,
    ...more,
  );
  return { text, remarks };
}

function lettersOf(column: number): string {
  return (
    (column < 26 ? "" : lettersOf(Math.floor(column / 26) - 1)) + String.fromCharCode(65 + (column % 26))
  );
}
