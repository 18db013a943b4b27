// Reads an xls with anydoc, which rounds numbers as they are shown, misses some formats of dates, and drops what is hidden.
// So the records that say such things are changed first: https://learn.microsoft.com/en-us/openspecs/office_file_formats/ms-xls
import type { Block, Table } from "@firecrawl/anydoc-wasm";
import cfb from "cfb";
import { type Failure, type FileText, LOCKED, Unreadable } from "../../reading.js";
import { type Marks, marked, writeMarks } from "../marks.js";
import { structureOf } from "../office/anydoc.js";
import { NO_COMMENTS, NO_DRAWINGS, Sheet, workbookText } from "./sheet.js";
import { type NumberFormat, numberFormat } from "./values.js";
import { runsIn } from "./xls-runs.js";

const RECORD = {
  start: 0x809,
  end: 0x0a,
  password: 0x2f,
  sheet: 0x85,
  font: 0x31,
  strings: 0xfc,
  continued: 0x3c,
  sharedString: 0xfd,
  format: 0x41e,
  style: 0xe0,
  row: 0x208,
  columns: 0x7d,
  formula: 0x06,
  numbers: 0xbd,
  comment: 0x1c,
  drawing: 0xec,
};
/** The records of a formula, a number and a short number. A cell's record opens with its row, its column and its style. */
const NUMBER_RECORDS = [RECORD.formula, 0x203, 0x27e];
/** With those of several numbers, of a boolean or an error, and of the three kinds of text. */
const CELL_RECORDS = [...NUMBER_RECORDS, RECORD.numbers, 0x205, RECORD.sharedString, 0x204, 0xd6];
const BIFF8 = 0x600;

/** A sheet as the records tell of it. anydoc gives its cells from the first row and column that have any. */
interface Listed {
  sheet: Sheet;
  top: number;
  left: number;
  /** The cells that are struck out or have runs with marks, each with its place. */
  marks: CellMarks[];
}

interface CellMarks {
  row: number;
  column: number;
  /** The length of a text that has runs. */
  length?: number;
  runs: { start: number; marks: Marks }[];
}

const NO_MARKS = "some text that is struck out, raised or lowered could not be marked";

export function readXls(streamName: string, stream: Uint8Array): FileText | Failure {
  const { listed, remarks } = mend(stream);
  const { blocks } = structureOf(compoundFileOf(streamName, stream), "xlsx");
  // anydoc leaves out an empty sheet, and gives no name for a workbook's only one.
  let [rest, name]: [Listed[], string | undefined] = [listed.filter(({ top }) => top < Infinity), undefined];
  for (const { table, content } of blocks) {
    if (!table) name = content?.[0]?.text?.trim();
    else {
      const index = Math.max(
        rest.findIndex(({ sheet }) => sheet.name.trim() === name),
        0,
      );
      if (rest[index] && !fill(rest[index], table)) remarks.add(NO_MARKS);
      rest = rest.slice(index + 1);
    }
  }
  return workbookText(
    listed.map(({ sheet }) => sheet),
    [...remarks],
  );
}

function compoundFileOf(name: string, stream: Uint8Array): Uint8Array {
  const container = cfb.utils.cfb_new();
  cfb.utils.cfb_add(container, name, stream);
  const written: Uint8Array = cfb.write(container, { type: "buffer" });
  // anydoc wants the file to have every sector that its table has an entry for, and that table grows by 128 at a time.
  const file = new Uint8Array(512 + Math.ceil((written.length - 512) / 65_536) * 65_536);
  file.set(written);
  return file;
}

/** Gives a sheet its cells, and tells whether each mark has found its text. */
function fill({ sheet, top, left, marks }: Listed, { grid }: Table): boolean {
  const textOf = ({ content = [] }: Block): string => content.map(({ text = "\n" }) => text).join("");
  const textAt = (row: number, column: number): string =>
    grid[row - top]?.[column - left]?.cell?.blocks.map(textOf).join("\n") ?? "";
  sheet.absence = "empty";
  for (const [down, slots] of grid.entries())
    for (const [across, { cell }] of slots.entries()) {
      const [row, column] = [top + down, left + across];
      sheet.set(row, column, textAt(row, column));
      if (cell && cell.rowSpan > 1)
        sheet.merges.push({ top: row, left: column, bottom: row + cell.rowSpan - 1 });
    }
  // anydoc takes some characters out of a text, and the runs' places then no longer hold.
  const placed = marks.filter(
    ({ row, column, length }) => length === undefined || length === textAt(row, column).length,
  );
  for (const { row, column, runs } of placed) {
    const pieces = runs.map(({ start, marks }, at) =>
      marked(textAt(row, column).slice(start, runs[at + 1]?.start), marks),
    );
    sheet.set(row, column, writeMarks(pieces.join("")));
  }
  return placed.length === marks.length;
}

/** Changes the stream in place, and gives its sheets, still without their cells. */
function mend(stream: Uint8Array): { listed: Listed[]; remarks: Set<string> } {
  // A record that is shorter than it should be reads as zeros.
  const byte = (at: number): number => stream[at] ?? 0;
  const word = (at: number): number => byte(at) + 0x100 * byte(at + 1);
  const setWord = (at: number, value: number): void => {
    [stream[at], stream[at + 1]] = [value & 0xff, value >> 8];
  };
  const isBiff8 = word(4) === BIFF8;
  const textAt = (at: number, length: number): string => {
    const width = isBiff8 && byte(at) & 1 ? 2 : 1;
    const start = at + Number(isBiff8);
    return new TextDecoder(width === 2 ? "utf-16le" : "latin1").decode(
      stream.subarray(start, start + length * width),
    );
  };
  /** Clears these bits of a byte, and tells whether any was set. */
  const clear = (at: number, bits: number): boolean => {
    const flags = byte(at);
    stream[at] = flags & ~bits;
    return (flags & bits) !== 0;
  };

  const byOffset = new Map<number, Listed>();
  const [patterns, styles, remarks] = [
    new Map<number, string>(),
    [] as (NumberFormat & { struck?: boolean })[],
    new Set<string>(),
  ];
  /** The sheet that the records belong to, and then each chart in it. A chart's records have cells too. */
  const open: (Listed | undefined)[] = [];

  const fonts: Marks[] = [];
  // No font has the index 4.
  const fontAt = (index: number): Marks => fonts[index > 4 ? index - 1 : index] ?? {};
  let [hasMarks, isInStrings] = [false, false];
  const stringRecords: Uint8Array[] = [];
  let richStrings: ReturnType<typeof runsIn> | undefined;

  function noteMarks(type: number, at: number, index: number, { marks }: Listed): void {
    richStrings ??= runsIn(stringRecords);
    const rich =
      type === RECORD.sharedString ? richStrings.get(word(at + 6) + 0x10000 * word(at + 8)) : undefined;
    const runs = [
      { start: 0, marks: { struck: styles[word(at + 4 + 6 * index)]?.struck } },
      ...(rich?.runs.map(({ start, font }) => ({ start, marks: fontAt(font) })) ?? []),
    ];
    if (runs.some((run) => Object.values(run.marks).some(Boolean)))
      marks.push({ row: word(at), column: word(at + 2) + index, length: rich?.length, runs });
  }

  function noteCell(type: number, at: number, length: number, entry: Listed): void {
    const [{ sheet }, column] = [entry, word(at + 2)];
    // An empty text is also what a program that can't calculate saves for a formula.
    if (type === RECORD.formula && word(at + 12) === 0xffff && byte(at + 6) === 3) {
      remarks.add("some formulas are empty, and may have been saved with no value");
      return;
    }
    [entry.top, entry.left] = [Math.min(entry.top, word(at)), Math.min(entry.left, column)];
    const count = type === RECORD.numbers ? (length - 6) / 6 : Number(NUMBER_RECORDS.includes(type));
    for (let index = 0; index < count; index++)
      sheet.noteUnit(column + index, styles[word(at + 4 + 6 * index)]?.unit);
    for (let index = 0; hasMarks && index < Math.max(count, 1); index++) noteMarks(type, at, index, entry);
    // A sheet that has cells is not called empty if anydoc gives none.
    sheet.absence = "corrupt";
  }

  for (let next = 0; next + 4 <= stream.length && next + 4 + word(next + 2) <= stream.length; ) {
    // Numbers has written formulas with the type that they had in Excel 4.
    if (word(next) === 0x406) setWord(next, RECORD.formula);
    const [type, length, at, entry] = [word(next), word(next + 2), next + 4, open.at(-1)];
    isInStrings = type === RECORD.strings || (isInStrings && type === RECORD.continued);
    if (type === RECORD.password) throw new Unreadable(LOCKED);
    if (type === RECORD.start)
      open.push(byOffset.get(next)?.sheet.absence === "empty" ? byOffset.get(next) : undefined);
    else if (type === RECORD.end) open.pop();
    else if (type === RECORD.sheet) {
      const sheet = new Sheet(textAt(at + 7, byte(at + 6)), clear(at + 4, 3));
      const offset = word(at) + 0x10000 * word(at + 2);
      if (byte(at + 5) === 2) sheet.absence = "a chart, which is not read";
      if (offset >= stream.length) sheet.absence = "corrupt";
      byOffset.set(offset, { sheet, top: Infinity, left: Infinity, marks: [] });
    } else if (type === RECORD.format)
      patterns.set(word(at), isBiff8 ? textAt(at + 4, word(at + 2)) : textAt(at + 3, byte(at + 2)));
    else if (type === RECORD.style) {
      const format = numberFormat(word(at + 2), patterns.get(word(at + 2)), false);
      if (format.plainId !== undefined) setWord(at + 2, format.plainId);
      styles.push({ ...format, struck: fontAt(word(at)).struck });
    } else if (type === RECORD.font) {
      const font = {
        struck: (word(at + 2) & 8) !== 0,
        superscript: word(at + 8) === 1,
        subscript: word(at + 8) === 2,
      };
      fonts.push(font);
      hasMarks ||= Object.values(font).some(Boolean);
    } else if (isInStrings) stringRecords.push(stream.subarray(at, at + length));
    else if (type === RECORD.comment) remarks.add(NO_COMMENTS);
    else if (type === RECORD.drawing) remarks.add(NO_DRAWINGS);
    else if (entry && (type === RECORD.row || type === RECORD.columns))
      entry.sheet.hidden += Number(type === RECORD.row ? clear(at + 12, 0x20) : clear(at + 8, 1));
    else if (entry && CELL_RECORDS.includes(type)) noteCell(type, at, length, entry);
    next = at + length;
  }
  if (open.length > 0) remarks.add("it is cut off, so rows may be missing");
  return { listed: [...byOffset.values()], remarks };
}
