// Makes a part of the rows that a format has read, whatever their notation.
import { collectGarbageOf } from "../../garbage.js";
import { Digits, type Scalar } from "../../map/scalars.js";
import { tableShapes } from "../../map/shape.js";
import { clip } from "../../slice.js";
import { occurrences } from "../../text/counts.js";
import { memberPath } from "../../text/path.js";
import { type Stretch, sizeOf } from "../../text/stretch.js";
import { type CountedLines, countLine, remarkOnLines } from "../counted-lines.js";
import type { LinedText, Part, Remark } from "../part.js";
import { readColumn } from "./cells.js";
import { Column, type Rows } from "./column.js";
import { dataRows } from "./odd-rows.js";
import { type NamedColumn, tableInput } from "./table-input.js";

export const MAX_COLUMNS = 2000;
/** Every row has every column, so rows of very different lengths would make far more data than there is text. */
const MAX_CELLS_PER_CHARACTER = 8;

export interface TableForm extends Stretch {
  /** What it is called, such as "Markdown table". */
  notation: string;
  separator: string;
  /** `undefined` if it has none. */
  header: string[] | undefined;
  /** The number of cells in a row. */
  width: number;
  /** Set where no row can be one of units or totals. */
  isAllData?: true;
}

export class Table {
  readonly #source: LinedText;
  readonly #form: TableForm;
  readonly #columns: Column[] = [];
  /** For each kind of line that needs a remark, how many there are, and the first. */
  readonly #noted = new Map<string, CountedLines>();
  #count = 0;
  #uneven = 0;
  #isTooLarge = false;

  constructor(source: LinedText, form: TableForm) {
    this.#source = source;
    this.#form = form;
  }

  /** Adds the row at a place in the text. `written` is how many cells it has there, if a parser has evened that out. */
  add(cells: string[], place: Stretch, written = cells.length): void {
    const { header, width } = this.#form;
    const columns = this.#columns;
    this.#isTooLarge ||=
      cells.length > MAX_COLUMNS ||
      this.#count * Math.max(columns.length, width) > sizeOf(this.#form) * MAX_CELLS_PER_CHARACTER;
    if (this.#isTooLarge) return;
    if (cells.every((cell) => cell.trim() === "")) {
      if (written > 1) this.note("Rows of nothing but empty cells, which are not in .", place);
      return;
    }
    if (header?.length === cells.length && cells.every((cell, index) => cell.trim() === header[index])) {
      this.note("Rows that repeat the header, and are not in .", place);
      return;
    }
    if (written !== width) {
      this.#uneven++;
      this.note(`Rows that have more or fewer than ${width} cells, and may be shifted in .`, place);
    }
    while (columns.length < cells.length) columns.push(new Column());
    for (let index = 0; index < cells.length; index++)
      columns[index]?.set(this.#count, cells[index] as string);
    this.#count++;
  }

  /** Whether it has so many cells for the size of its text that it will be no part. */
  get isTooLarge(): boolean {
    return this.#isTooLarge;
  }

  /** Counts a line toward a remark that opens with these words. */
  note(what: string, place: Stretch): void {
    countLine(this.#noted, what, place);
  }

  /** Whether this share of the rows has the usual number of cells. One row may always differ. */
  agrees(share: number): boolean {
    return this.#uneven <= Math.max(this.#count * (1 - share), 1);
  }

  /** `undefined` if it is too large. `more` are the format's own remarks. */
  toPart(more: string[], end = this.#form.end): Part | undefined {
    if (this.#isTooLarge) return undefined;
    const { start, notation, header } = this.#form;
    collectGarbageOf(end - start);
    const rows = this.#form.isAllData
      ? { from: 0, to: this.#count, remarks: [] }
      : dataRows(this.#columns, this.#count);
    const columns = this.#named(rows);
    const noted = [...this.#noted].map(([what, lines]) => remarkOnLines(this.#source, what, lines));
    const count = rows.to - rows.from;
    const names = header ? "named by its header" : "numbered, as it has no header";
    return {
      start,
      end,
      size: end - start,
      values: [],
      subject: `the array of the rows of its ${notation}, each an object with the columns ${names}`,
      summary: `${count} rows of ${clip(JSON.stringify(columns.map(({ name }) => name)), 200)}`,
      remarks: [
        ...[...rows.remarks, ...noted, ...more].map((text) => ({ text })),
        ...columns.flatMap((column) => remarksOn(column, rows)),
      ],
      isLikeRecord: (line) => isLikeRow(line, this.#form),
      objects: () => count,
      shapes: () =>
        tableShapes(count, new Map(columns.map((column) => [column.name, () => valuesOf(column, rows)]))),
      forJq: () => tableInput(columns, rows),
    };
  }

  #named(rows: Rows): NamedColumn[] {
    const { header = [], separator } = this.#form;
    const taken = new Set<string>();
    const length = Math.max(header.length, this.#columns.length);
    return Array.from({ length }, (_, index) => this.#columns[index] ?? new Column()).flatMap(
      (column, index) => {
        if (!header[index] && column.values.length === 1) return [];
        let name = header[index]?.replace(/\s+/g, " ") || `column_${index + 1}`;
        while (taken.has(name)) name += `_${index + 1}`;
        taken.add(name);
        return [{ name, column, ...readColumn(name, column, rows, separator) }];
      },
    );
  }
}

function isLikeRow(line: string, { separator, width }: TableForm): boolean {
  const cells = occurrences(line, separator) + 1;
  // A Markdown row may have a bar at each of its edges.
  const fits = separator === "|" ? cells > 1 : cells >= Math.max(width - 1, 2) && cells <= width;
  return fits && /[\p{L}\p{N}]/u.test(line) && !/^\s*(?:sep=.$|\[[^[\]]*\]$)/.test(line);
}

function remarksOn({ name, column, remark }: NamedColumn, rows: Rows): Remark[] {
  // Where most cells have spaces round them, those only align the columns.
  const hasOwnSpaces =
    column.trimmed > 0 && column.trimmed * 2 < rows.to - rows.from - (column.counts(rows)[0] ?? 0);
  const said = [
    remark,
    hasOwnSpaces && `has ${column.trimmed} cells with spaces round them, which are trimmed`,
  ];
  const words = said.filter(Boolean).join(", and ");
  return words ? [{ text: `${clip(memberPath(".[]", name), 150)} ${words}.`, column: name }] : [];
}

function valuesOf({ column, literalOf }: NamedColumn, { from, to }: Rows): (Scalar | null)[] {
  const values = column.values.map((cell): Scalar | null => {
    if (cell === "") return null;
    const literal = literalOf(cell);
    if (literal === undefined) return cell;
    if (literal === "true" || literal === "false") return literal === "true";
    const value = Number(literal);
    return Math.abs(value) > Number.MAX_SAFE_INTEGER ? new Digits(literal, value) : value;
  });
  const cells = new Array<Scalar | null>(to - from);
  for (let row = from; row < to; row++) cells[row - from] = values[column.codeAt(row)] as Scalar | null;
  return cells;
}
