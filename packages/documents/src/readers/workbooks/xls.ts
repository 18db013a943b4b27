// Reads a legacy Excel workbook (xls) with the library anydoc. anydoc rounds numbers as they are displayed,
// misses some date formats, and drops hidden sheets, rows and columns. So the binary records that hold those
// settings are patched before anydoc sees them. The format is specified in
// https://learn.microsoft.com/en-us/openspecs/office_file_formats/ms-xls
import type { Block, Table } from "@firecrawl/anydoc-wasm";
import cfb from "cfb";
import { type DocumentFailure, type FileText, LOCKED, UnreadableFileError } from "../../jobs.js";
import { type FormatMarks, marked, writeMarks } from "../marks.js";
import { parseWithAnydoc } from "../office/anydoc.js";
import { NO_COMMENTS, NO_DRAWINGS, Sheet, workbookText } from "./sheet.js";
import { type ExcelNumberFormat, numberFormat } from "./values.js";
import { richStringsIn } from "./xls-runs.js";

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
/**
 * The types of the records for a formula, a number and a compact (RK) number. Every cell record starts with
 * its row, its column and its style.
 */
const NUMBER_RECORDS = [RECORD.formula, 0x203, 0x27e];
/**
 * All cell records: the above, and those for several numbers, a boolean or error, and the three kinds of
 * text.
 */
const CELL_RECORDS = [...NUMBER_RECORDS, RECORD.numbers, 0x205, RECORD.sharedString, 0x204, 0xd6];
/**
 * The version number of the format of Excel 97 and later, which stores strings differently from older ones.
 */
const BIFF8 = 0x600;

/**
 * What the records say about a sheet. `top` and `left` are its first row and column that have cells, which is
 * where anydoc's table starts. They are `Infinity` for a sheet with no cells.
 */
interface XlsSheetInfo {
  sheet: Sheet;
  top: number;
  left: number;
  /** The cells with formatting to mark: struck-out, superscript or subscript text. */
  marks: CellMarks[];
}

interface CellMarks {
  row: number;
  column: number;
  /** The length of the cell's text, if that has formatting runs. */
  length?: number;
  runs: { start: number; marks: FormatMarks }[];
}

const NO_MARKS = "some text that is struck out, raised or lowered could not be marked";

export function readXls(streamName: string, stream: Uint8Array): FileText | DocumentFailure {
  const { sheetInfos, remarks } = patchRecords(stream);
  // anydoc's format "xlsx" covers xls too.
  const { blocks } = parseWithAnydoc(compoundFileOf(streamName, stream), "xlsx");
  // Match anydoc's tables to the sheets. anydoc omits empty sheets, and gives no name if the workbook has
  // only one.
  let [rest, name]: [XlsSheetInfo[], string | undefined] = [
    sheetInfos.filter(({ top }) => top < Infinity),
    undefined,
  ];
  for (const { table, content } of blocks) {
    if (!table) name = content?.[0]?.text?.trim();
    else {
      const index = Math.max(
        rest.findIndex(({ sheet }) => sheet.name.trim() === name),
        0,
      );
      if (rest[index] && !fillSheet(rest[index], table)) remarks.add(NO_MARKS);
      rest = rest.slice(index + 1);
    }
  }
  return workbookText(
    sheetInfos.map(({ sheet }) => sheet),
    [...remarks],
  );
}

/** Wraps the patched stream in a new compound file, the container that anydoc expects. */
function compoundFileOf(name: string, stream: Uint8Array): Uint8Array {
  const container = cfb.utils.cfb_new();
  cfb.utils.cfb_add(container, name, stream);
  const written: Uint8Array = cfb.write(container, { type: "buffer" });
  // Pad the file. anydoc requires every sector that the allocation table has an entry for, and that table
  // grows by 128 entries at a time.
  const file = new Uint8Array(512 + Math.ceil((written.length - 512) / 65_536) * 65_536);
  file.set(written);
  return file;
}

/**
 * Copies anydoc's table into a sheet, and applies the formatting marks. Returns whether all marks could be
 * applied.
 */
function fillSheet({ sheet, top, left, marks }: XlsSheetInfo, { grid }: Table): boolean {
  const textOf = ({ content = [] }: Block): string => content.map(({ text = "\n" }) => text).join("");
  const textAt = (row: number, column: number): string =>
    grid[row - top]?.[column - left]?.cell?.blocks.map(textOf).join("\n") ?? "";
  sheet.emptyReason = "empty";
  for (const [down, slots] of grid.entries())
    for (const [across, { cell }] of slots.entries()) {
      const [row, column] = [top + down, left + across];
      sheet.set(row, column, textAt(row, column));
      if (cell && cell.rowSpan > 1)
        sheet.merges.push({ top: row, left: column, bottom: row + cell.rowSpan - 1 });
    }
  // anydoc removes some characters from a text. If its length has changed, the runs' offsets are wrong, so
  // the cell is not marked.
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

/**
 * Patches the workbook's stream in place: unhides sheets, rows and columns, and replaces number formats with
 * plain ones. Returns the sheets, still without their cells, and remarks for the note to the model.
 */
function patchRecords(stream: Uint8Array): { sheetInfos: XlsSheetInfo[]; remarks: Set<string> } {
  // Bytes past the end of the stream read as zeros, so a record that is too short causes no error.
  const byte = (at: number): number => stream[at] ?? 0;
  const word = (at: number): number => byte(at) + 0x100 * byte(at + 1);
  const setWord = (at: number, value: number): void => {
    [stream[at], stream[at + 1]] = [value & 0xff, value >> 8];
  };
  const isBiff8 = word(4) === BIFF8;
  // In BIFF8, a string starts with a byte whose lowest bit means two bytes per character.
  const textAt = (at: number, length: number): string => {
    const width = isBiff8 && byte(at) & 1 ? 2 : 1;
    const start = at + Number(isBiff8);
    return new TextDecoder(width === 2 ? "utf-16le" : "latin1").decode(
      stream.subarray(start, start + length * width),
    );
  };
  /** Clears these bits of a byte, and returns whether any of them was set. */
  const clear = (at: number, bits: number): boolean => {
    const flags = byte(at);
    stream[at] = flags & ~bits;
    return (flags & bits) !== 0;
  };

  /** The sheets, by the offset in the stream at which their records start. */
  const byOffset = new Map<number, XlsSheetInfo>();
  const [patterns, styles, remarks] = [
    new Map<number, string>(),
    [] as (ExcelNumberFormat & { struck?: boolean })[],
    new Set<string>(),
  ];
  /**
   * A stack of the open substreams: the current sheet, and then `undefined` for a chart inside it. A chart
   * has cell records too, which must be ignored.
   */
  const open: (XlsSheetInfo | undefined)[] = [];

  const fonts: FormatMarks[] = [];
  // The format skips the font index 4.
  const fontAt = (index: number): FormatMarks => fonts[index > 4 ? index - 1 : index] ?? {};
  let [hasMarks, isInStrings] = [false, false];
  const stringRecords: Uint8Array[] = [];
  let richStrings: ReturnType<typeof richStringsIn> | undefined;

  /**
   * Records the formatting of a cell. `at` is the start of the record's data, and `index` counts the cells of
   * a record that has several.
   */
  function collectMarks(type: number, at: number, index: number, { marks }: XlsSheetInfo): void {
    richStrings ??= richStringsIn(stringRecords);
    const rich =
      type === RECORD.sharedString ? richStrings.get(word(at + 6) + 0x10000 * word(at + 8)) : undefined;
    const runs = [
      { start: 0, marks: { struck: styles[word(at + 4 + 6 * index)]?.struck } },
      ...(rich?.runs.map(({ start, font }) => ({ start, marks: fontAt(font) })) ?? []),
    ];
    if (runs.some((run) => Object.values(run.marks).some(Boolean)))
      marks.push({ row: word(at), column: word(at + 2) + index, length: rich?.length, runs });
  }

  function collectCell(type: number, at: number, length: number, entry: XlsSheetInfo): void {
    const [{ sheet }, column] = [entry, word(at + 2)];
    // This formula's saved value is an empty string, which is also what a program saves if it can't
    // calculate.
    if (type === RECORD.formula && word(at + 12) === 0xffff && byte(at + 6) === 3) {
      remarks.add("some formulas are empty, and may have been saved with no value");
      return;
    }
    [entry.top, entry.left] = [Math.min(entry.top, word(at)), Math.min(entry.left, column)];
    // `count` is how many numbers the record holds. A `numbers` record has six bytes for each, starting with
    // its style.
    const count = type === RECORD.numbers ? (length - 6) / 6 : Number(NUMBER_RECORDS.includes(type));
    for (let index = 0; index < count; index++)
      sheet.recordUnit(column + index, styles[word(at + 4 + 6 * index)]?.unit);
    for (let index = 0; hasMarks && index < Math.max(count, 1); index++) collectMarks(type, at, index, entry);
    // The sheet has cells, so it is corrupt, not empty, if anydoc returns none. `fillSheet` resets this.
    sheet.emptyReason = "corrupt";
  }

  // A record has two bytes for its type, two for its length, and then its data.
  for (let next = 0; next + 4 <= stream.length && next + 4 + word(next + 2) <= stream.length; ) {
    // Apple's Numbers has been seen to write formulas with the record type of Excel 4.
    if (word(next) === 0x406) setWord(next, RECORD.formula);
    const [type, length, at, entry] = [word(next), word(next + 2), next + 4, open.at(-1)];
    isInStrings = type === RECORD.strings || (isInStrings && type === RECORD.continued);
    if (type === RECORD.password) throw new UnreadableFileError(LOCKED);
    // A sheet whose `emptyReason` is already something else is a chart or corrupt, and is not read.
    if (type === RECORD.start)
      open.push(byOffset.get(next)?.sheet.emptyReason === "empty" ? byOffset.get(next) : undefined);
    else if (type === RECORD.end) open.pop();
    else if (type === RECORD.sheet) {
      // The bits that are cleared, here and for rows and columns below, are those that mean "hidden".
      const sheet = new Sheet(textAt(at + 7, byte(at + 6)), clear(at + 4, 3));
      const offset = word(at) + 0x10000 * word(at + 2);
      if (byte(at + 5) === 2) sheet.emptyReason = "a chart, which is not read";
      if (offset >= stream.length) sheet.emptyReason = "corrupt";
      byOffset.set(offset, { sheet, top: Infinity, left: Infinity, marks: [] });
    } else if (type === RECORD.format)
      patterns.set(word(at), isBiff8 ? textAt(at + 4, word(at + 2)) : textAt(at + 3, byte(at + 2)));
    else if (type === RECORD.style) {
      // The calendar (1900 or 1904) doesn't matter here, because anydoc writes the dates.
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
      entry.sheet.hiddenCount += Number(type === RECORD.row ? clear(at + 12, 0x20) : clear(at + 8, 1));
    else if (entry && CELL_RECORDS.includes(type)) collectCell(type, at, length, entry);
    next = at + length;
  }
  if (open.length > 0) remarks.add("it is cut off, so rows may be missing");
  return { sheetInfos: [...byOffset.values()], remarks };
}
