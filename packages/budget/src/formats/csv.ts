// Finds CSV tables, with commas, semicolons, tabs or bars between their cells, and makes each a part (data
// that jq can query). Blank lines may separate several tables in one text. In the remarks (warnings to the
// model), "." is jq's input: the table's rows.

import { quoted } from "../slice.js";
import { occurrences } from "../text/counts.js";
import { joined, type OffsetRange, sizeOf, sizeOfAll } from "../text/range.js";
import { DELIMITER_ROW } from "./markdown-table.js";
import type { DataFormat, DataPart, LineIndexedText } from "./part.js";
import { type CsvDialect, dialectOf, MIN_AGREEMENT, SEPARATORS } from "./table/csv-dialect.js";
import { eachRow, firstRows, isRuled } from "./table/csv-rows.js";
import { TableBuilder } from "./table/table.js";

/** A text with more paragraphs than this is treated as one paragraph. */
const MAX_PARAGRAPHS = 2000;
const MAX_CLOSING_LINES = 10;
/** The fewest rows of a long table. Only long tables count where there is reason for doubt. */
const MIN_LONG_ROWS = 10;
/** With more tables than this that lack a definite header, the short ones are dropped. */
const MAX_UNSURE_TABLES = 5;
/**
 * The share of rows that must have the same number of cells if the header is in doubt. Only that regularity
 * then tells a table from source code or settings.
 */
const MIN_UNSURE_AGREEMENT = 0.98;
/** How many characters of a paragraph are examined to classify it. */
const START_LENGTH = 50_000;

interface FoundTable extends CsvDialect, OffsetRange {
  /** The offsets at which the table continues after a blank line with a row that may be another header. */
  possibleHeaders: number[];
}

export const findCsv: DataFormat = (source, sections) => {
  function partsIn(section: OffsetRange): DataPart[] {
    const tables = tablesIn(source.text, section);
    const read = (some: FoundTable[]): DataPart[] => some.flatMap((table) => readTable(source, table) ?? []);
    const sure = read(tables.filter(({ header }) => header === "sure"));
    const isLong = (part: DataPart): boolean => part.objects() >= MIN_LONG_ROWS;
    // Many short runs of lines without a definite header are settings or a table of contents.
    const unsure = read(tables.filter(({ header }) => header !== "sure"));
    const all = [...sure, ...(unsure.length > MAX_UNSURE_TABLES ? unsure.filter(isLong) : unsure)];
    // In a text that is mostly something else, lines with commas are seldom a table. Only long tables with a
    // definite header count there.
    return sizeOfAll(all) * 2 >= sizeOf(section) ? all : sure.filter(isLong);
  }
  const parts = sections.flatMap(partsIn);
  // A server may put each row in its own block, so the blocks are also tried as one text.
  const all = parts.length === 0 && sections.length > 1 ? joined(sections) : undefined;
  return { parts: all ? partsIn(all) : parts };
};

function tablesIn(text: string, section: OffsetRange): FoundTable[] {
  const tables: FoundTable[] = [];
  let open: FoundTable | undefined;
  /** The previous paragraph, if it has separators but is not a table. */
  let above: OffsetRange | undefined;
  for (const paragraph of paragraphsOf(text, section)) {
    const start = text.slice(paragraph.start, Math.min(paragraph.start + START_LENGTH, paragraph.end));
    if (!/[\t;|,]/.test(start) || isMarkdown(start)) {
      open = above = undefined;
      continue;
    }
    const dialect = dialectWithHeader(text, paragraph, above);
    const continues = dialect
      ? dialect.header !== "sure" && dialect.separator === open?.separator && dialect.width === open.width
      : open && firstRows(start, open.separator, 1)[0]?.length === open.width;
    if (open && continues) {
      open.end = paragraph.end;
      if (dialect?.header === "likely" && open.header !== "sure") open.possibleHeaders.push(dialect.start);
      continue;
    }
    open = dialect && { ...dialect, end: paragraph.end, possibleHeaders: [] };
    if (open) tables.push(open);
    above = open ? undefined : paragraph;
  }
  return tables;
}

/**
 * Detects a paragraph's dialect. Its header may be in the paragraph above, under a title and before a blank
 * line.
 */
function dialectWithHeader(
  text: string,
  paragraph: OffsetRange,
  above: OffsetRange | undefined,
): CsvDialect | undefined {
  const own = dialectOf(text, paragraph);
  if (own?.header === "sure" || !above) return own;
  const withAbove = dialectOf(text, { start: above.start, end: paragraph.end });
  return withAbove?.header === "sure" ? withAbove : own;
}

/**
 * Splits a section at the blank lines that are outside quotes. A line that stands alone, such as a title,
 * joins the next paragraph.
 */
function paragraphsOf(text: string, section: OffsetRange): OffsetRange[] {
  const block = text.slice(section.start, section.end);
  const paragraphs: OffsetRange[] = [];
  let [start, passed, quotes] = [0, 0, 0];
  for (const { index, 0: blank } of block.matchAll(/\n[ \t\r,;]*\n/g)) {
    const lines = block.slice(passed, index);
    quotes += occurrences(lines, '"');
    passed = index + blank.length;
    if (quotes % 2 === 1 || !lines.trim().includes("\n")) continue;
    if (paragraphs.push({ start: section.start + start, end: section.start + index }) > MAX_PARAGRAPHS)
      return [section];
    start = passed;
  }
  return [...paragraphs, { start: section.start + start, end: section.end }];
}

/** Whether a text contains a Markdown table. A table inside a quoted CSV cell doesn't count. */
function isMarkdown(text: string): boolean {
  const delimiter = text.search(DELIMITER_ROW);
  if (delimiter < 0) return false;
  const above = text.slice(0, delimiter);
  return occurrences(above, '"') % 2 === 0 || !/(?:^|[,;\t|] ?)"/m.test(above);
}

function readTable(source: LineIndexedText, found: FoundTable): DataPart | undefined {
  const { text, lineAt } = source;
  const { separator, start, width } = found;
  const end = start + lengthWithoutClosingWords(text.slice(start, found.end), separator);
  const notation = `CSV (${SEPARATORS.get(separator)})`;
  const csv = text.slice(start, end);
  const [header] = found.header === "none" ? [] : firstRows(csv.slice(0, 8 * START_LENGTH), separator, 1);
  const table = new TableBuilder(source, { start, end, notation, separator, header, width });
  const hasReturns = csv.includes("\r\n");
  // The header is row -1.
  let index = header ? -1 : 0;
  eachRow(csv, separator, (row) => {
    const place = { start: start + row.start, end: start + row.end };
    const cells = hasReturns ? row.cells.map((cell) => cell.replace(/\r(?=\n|$)/g, "")) : row.cells;
    // A ruled line is skipped around the header. Further down, a full row of dashes is data.
    if ((index <= 0 || cells.length !== width) && isRuled(cells)) return;
    if (index++ < 0) return;
    if (row.hasStrayQuote)
      table.note("Rows with a quote that has no partner, whose quotes are kept as characters in .", place);
    else if (spansRows(csv.slice(row.start, row.end - 1), separator, width))
      table.note(
        "Rows with a quoted cell that spans lines which look like rows, and are only that one cell in .",
        place,
      );
    table.add(cells, place);
  });
  if (!table.agrees(found.header === "sure" ? MIN_AGREEMENT : MIN_UNSURE_AGREEMENT)) return undefined;

  for (const possibleHeader of found.possibleHeaders)
    table.note("Rows after a blank line that may be another table's header, and are in .", {
      start: possibleHeader,
      end,
    });
  // Text after the table is quoted, unless it starts as a code fence, a tag or a ruled line does.
  const after = text.slice(end, found.end).trim();
  const remarks = [
    found.header === "likely" &&
      `Line ${lineAt(start)} is taken for the header, and is no row of . : ${quoted(header?.join(" ") ?? "")}.`,
    /^[^`~<+-]/.test(after) && `What follows the last row is not in . : ${quoted(after)}.`,
  ];
  return table.toPart(remarks.filter((remark) => remark !== false));
}

/**
 * Whether a row spans several lines that each look like a row. Two stray quotes turn all the rows between
 * them into one cell, and that is still valid CSV.
 */
function spansRows(row: string, separator: string, width: number): boolean {
  if (!row.includes("\n")) return false;
  const lines = row.split("\n");
  return (
    lines.filter((line) => line.split(separator).length === width).length >= lines.length * MIN_AGREEMENT
  );
}

/**
 * The length of a table without the lines that may follow it, such as a closing code fence or a count of the
 * rows.
 */
function lengthWithoutClosingWords(table: string, separator: string): number {
  const beforeLineEnds = (end: number): number => {
    let at = end;
    while (/[\r\n ]/.test(table[at - 1] ?? "")) at--;
    return at;
  };
  let end = beforeLineEnds(table.length);
  for (let lines = 0; lines < MAX_CLOSING_LINES; lines++) {
    const start = Math.max(table.lastIndexOf("\n", end - 1), table.lastIndexOf("\r", end - 1)) + 1;
    const line = table.slice(start, end);
    if (start === 0 || line.includes(separator) || line.endsWith('"')) break;
    end = beforeLineEnds(start);
  }
  return end;
}
