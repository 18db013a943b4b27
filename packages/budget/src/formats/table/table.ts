// This folder turns the rows that a format has parsed, in any notation, into a part: data that jq can query
// as an array of objects. It types the columns, and leaves out or warns of rows that are not data, so that a
// count or a sum is not silently wrong. Such warnings to the model are called remarks, and in them "." is
// jq's input.

import { collectGarbageOf } from "../../garbage.js";
import { NumberWithLiteral, type ShapeScalar } from "../../map/scalars.js";
import { tableShapes } from "../../map/shape.js";
import { clip } from "../../slice.js";
import { occurrences } from "../../text/counts.js";
import { memberPath } from "../../text/path.js";
import { type OffsetRange, sizeOf } from "../../text/range.js";
import { type CountedLines, countLine, remarkOnLines } from "../counted-lines.js";
import type { DataPart, LineIndexedText, PartRemark } from "../part.js";
import { readColumn } from "./cells.js";
import { EncodedColumn, type RowRange } from "./column.js";
import { dataRows } from "./odd-rows.js";
import { type NamedColumn, tableInput } from "./table-input.js";

export const MAX_COLUMNS = 2000;
/**
 * Limits a table's cells in proportion to its text. Every row gets every column, so rows of very different
 * lengths would make far more data than there is text.
 */
const MAX_CELLS_PER_CHARACTER = 8;

export interface TableSpec extends OffsetRange {
  /** The name of its notation, such as "Markdown table". */
  notation: string;
  separator: string;
  /** The column names, or `undefined` if the table has no header. */
  header: string[] | undefined;
  /** The number of cells in a row. */
  width: number;
  /** Set if the notation can't have rows of units or totals, so that none are looked for. */
  isAllData?: true;
}

export class TableBuilder {
  readonly #source: LineIndexedText;
  readonly #spec: TableSpec;
  readonly #columns: EncodedColumn[] = [];
  /** For each kind of line that needs a remark, how many there are, and the first of them. */
  readonly #noted = new Map<string, CountedLines>();
  #count = 0;
  #uneven = 0;
  #isTooLarge = false;

  constructor(source: LineIndexedText, spec: TableSpec) {
    this.#source = source;
    this.#spec = spec;
  }

  /**
   * Adds the row that is at `place` in the text. `written` is how many cells it has there, in case a parser
   * has padded or truncated `cells`.
   */
  add(cells: string[], place: OffsetRange, written = cells.length): void {
    const { header, width } = this.#spec;
    const columns = this.#columns;
    this.#isTooLarge ||=
      cells.length > MAX_COLUMNS ||
      this.#count * Math.max(columns.length, width) > sizeOf(this.#spec) * MAX_CELLS_PER_CHARACTER;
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
    while (columns.length < cells.length) columns.push(new EncodedColumn());
    for (let index = 0; index < cells.length; index++)
      columns[index]?.set(this.#count, cells[index] as string);
    this.#count++;
  }

  /** Whether the table has too many columns, or too many cells for the size of its text, to become a part. */
  get isTooLarge(): boolean {
    return this.#isTooLarge;
  }

  /** Counts a line toward the remark that starts with `what`. */
  note(what: string, place: OffsetRange): void {
    countLine(this.#noted, what, place);
  }

  /** Whether at least this share of the rows has the usual number of cells. One row may always differ. */
  agrees(share: number): boolean {
    return this.#uneven <= Math.max(this.#count * (1 - share), 1);
  }

  /**
   * Builds the part, or returns `undefined` if the table is too large. `more` are the format's own remarks.
   */
  toPart(more: string[], end = this.#spec.end): DataPart | undefined {
    if (this.#isTooLarge) return undefined;
    const { start, notation, header } = this.#spec;
    collectGarbageOf(end - start);
    const rows = this.#spec.isAllData
      ? { from: 0, to: this.#count, remarks: [] }
      : dataRows(this.#columns, this.#count);
    const columns = this.#namedColumns(rows);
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
      isLikeRecord: (line) => isLikeRow(line, this.#spec),
      objects: () => count,
      shapes: () =>
        tableShapes(count, new Map(columns.map((column) => [column.name, () => valuesOf(column, rows)]))),
      forJq: () => tableInput(columns, rows),
    };
  }

  /**
   * Gives each column a unique name, and decides how its cells are read. A column with no name and only empty
   * cells is dropped.
   */
  #namedColumns(rows: RowRange): NamedColumn[] {
    const { header = [], separator } = this.#spec;
    const taken = new Set<string>();
    const length = Math.max(header.length, this.#columns.length);
    return Array.from({ length }, (_, index) => this.#columns[index] ?? new EncodedColumn()).flatMap(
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

function isLikeRow(line: string, { separator, width }: TableSpec): boolean {
  const cells = occurrences(line, separator) + 1;
  // A Markdown row may have a bar at each of its edges.
  const fits = separator === "|" ? cells > 1 : cells >= Math.max(width - 1, 2) && cells <= width;
  return fits && /[\p{L}\p{N}]/u.test(line) && !/^\s*(?:sep=.$|\[[^[\]]*\]$)/.test(line);
}

function remarksOn({ name, column, remark }: NamedColumn, rows: RowRange): PartRemark[] {
  // If most cells have spaces around them, the spaces only align the columns, and need no remark.
  const hasOwnSpaces =
    column.trimmed > 0 && column.trimmed * 2 < rows.to - rows.from - (column.counts(rows)[0] ?? 0);
  const clauses = [
    remark,
    hasOwnSpaces && `has ${column.trimmed} cells with spaces round them, which are trimmed`,
  ];
  const words = clauses.filter(Boolean).join(", and ");
  return words ? [{ text: `${clip(memberPath(".[]", name), 150)} ${words}.`, column: name }] : [];
}

function valuesOf({ column, literalOf }: NamedColumn, { from, to }: RowRange): (ShapeScalar | null)[] {
  const values = column.values.map((cell): ShapeScalar | null => {
    if (cell === "") return null;
    const literal = literalOf(cell);
    if (literal === undefined) return cell;
    if (literal === "true" || literal === "false") return literal === "true";
    const value = Number(literal);
    return Math.abs(value) > Number.MAX_SAFE_INTEGER ? new NumberWithLiteral(literal, value) : value;
  });
  const cells = new Array<ShapeScalar | null>(to - from);
  for (let row = from; row < to; row++) cells[row - from] = values[column.codeAt(row)] as ShapeScalar | null;
  return cells;
}
