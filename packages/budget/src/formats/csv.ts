// CSV, with commas, semicolons, tabs or bars between its cells. Blank lines may part several tables in one text.
import { quoted } from "../slice.js";
import { occurrences } from "../text/counts.js";
import { joined, type Stretch, sizeOf, sizeOfAll } from "../text/stretch.js";
import { DELIMITER_ROW } from "./markdown-table.js";
import type { Format, LinedText, Part } from "./part.js";
import { type CsvForm, formOf, MIN_AGREEMENT, SEPARATORS } from "./table/csv-form.js";
import { eachRow, firstRows, isRuled } from "./table/csv-rows.js";
import { Table } from "./table/table.js";

/** A text with more paragraphs is looked at as one. */
const MAX_PARAGRAPHS = 2000;
const MAX_CLOSING_LINES = 10;
const MIN_ROWS_AMONG_WORDS = 10;
const MAX_SHORT_UNSURE = 5;
/** Without a sure header, only the regular cells set a table apart from source code and settings. */
const MIN_UNSURE_AGREEMENT = 0.98;
/** How much of a paragraph's start is looked at to tell what it is. */
const START_LENGTH = 50_000;

interface FoundTable extends CsvForm, Stretch {
  /** Where rows go on after a blank line with what may be a header. */
  doubts: number[];
}

export const findCsv: Format = (source, sections) => {
  function partsIn(section: Stretch): Part[] {
    const tables = tablesIn(source.text, section);
    const read = (some: FoundTable[]): Part[] => some.flatMap((table) => readTable(source, table) ?? []);
    const sure = read(tables.filter(({ header }) => header === "sure"));
    const isLong = (part: Part): boolean => part.objects() >= MIN_ROWS_AMONG_WORDS;
    // Many short runs of lines with no sure header are settings or a table of contents.
    const unsure = read(tables.filter(({ header }) => header !== "sure"));
    const all = [...sure, ...(unsure.length > MAX_SHORT_UNSURE ? unsure.filter(isLong) : unsure)];
    // Among much other text, some lines with commas are seldom a table.
    return sizeOfAll(all) * 2 >= sizeOf(section) ? all : sure.filter(isLong);
  }
  const parts = sections.flatMap(partsIn);
  // A server may give each row a block of its own.
  const all = parts.length === 0 && sections.length > 1 ? joined(sections) : undefined;
  return { parts: all ? partsIn(all) : parts };
};

function tablesIn(text: string, section: Stretch): FoundTable[] {
  const tables: FoundTable[] = [];
  let open: FoundTable | undefined;
  /** The paragraph before, if it has separators and is no table. */
  let above: Stretch | undefined;
  for (const paragraph of paragraphsOf(text, section)) {
    const start = text.slice(paragraph.start, Math.min(paragraph.start + START_LENGTH, paragraph.end));
    if (!/[\t;|,]/.test(start) || isMarkdown(start)) {
      open = above = undefined;
      continue;
    }
    const form = formWithHeader(text, paragraph, above);
    const goesOn = form
      ? form.header !== "sure" && form.separator === open?.separator && form.width === open.width
      : open && firstRows(start, open.separator, 1)[0]?.length === open.width;
    if (open && goesOn) {
      open.end = paragraph.end;
      if (form?.header === "likely" && open.header !== "sure") open.doubts.push(form.start);
      continue;
    }
    open = form && { ...form, end: paragraph.end, doubts: [] };
    if (open) tables.push(open);
    above = open ? undefined : paragraph;
  }
  return tables;
}

/** A blank line may stand between the rows and a header that has a title above it. */
function formWithHeader(text: string, paragraph: Stretch, above: Stretch | undefined): CsvForm | undefined {
  const own = formOf(text, paragraph);
  if (own?.header === "sure" || !above) return own;
  const withAbove = formOf(text, { start: above.start, end: paragraph.end });
  return withAbove?.header === "sure" ? withAbove : own;
}

/** The stretches between blank lines that are outside quotes. A line that stands alone, as a title does, joins the next. */
function paragraphsOf(text: string, section: Stretch): Stretch[] {
  const block = text.slice(section.start, section.end);
  const paragraphs: Stretch[] = [];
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

/** A Markdown table in a quoted cell doesn't count. */
function isMarkdown(text: string): boolean {
  const delimiter = text.search(DELIMITER_ROW);
  if (delimiter < 0) return false;
  const above = text.slice(0, delimiter);
  return occurrences(above, '"') % 2 === 0 || !/(?:^|[,;\t|] ?)"/m.test(above);
}

function readTable(source: LinedText, found: FoundTable): Part | undefined {
  const { text, lineAt } = source;
  const { separator, start, width } = found;
  const end = start + lengthWithoutClosingWords(text.slice(start, found.end), separator);
  const notation = `CSV (${SEPARATORS.get(separator)})`;
  const csv = text.slice(start, end);
  const [header] = found.header === "none" ? [] : firstRows(csv.slice(0, 8 * START_LENGTH), separator, 1);
  const table = new Table(source, { start, end, notation, separator, header, width });
  const hasReturns = csv.includes("\r\n");
  let index = header ? -1 : 0;
  eachRow(csv, separator, (row) => {
    const place = { start: start + row.start, end: start + row.end };
    const cells = hasReturns ? row.cells.map((cell) => cell.replace(/\r(?=\n|$)/g, "")) : row.cells;
    // Among the rows, cells of dashes are values.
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

  for (const doubt of found.doubts)
    table.note("Rows after a blank line that may be another table's header, and are in .", {
      start: doubt,
      end,
    });
  const after = text.slice(end, found.end).trim();
  const remarks = [
    found.header === "likely" &&
      `Line ${lineAt(start)} is taken for the header, and is no row of . : ${quoted(header?.join(" ") ?? "")}.`,
    /^[^`~<+-]/.test(after) && `What follows the last row is not in . : ${quoted(after)}.`,
  ];
  return table.toPart(remarks.filter((remark) => remark !== false));
}

/** Two stray quotes make one cell of all the rows between them, and that is valid CSV. */
function spansRows(row: string, separator: string, width: number): boolean {
  if (!row.includes("\n")) return false;
  const lines = row.split("\n");
  return (
    lines.filter((line) => line.split(separator).length === width).length >= lines.length * MIN_AGREEMENT
  );
}

/** A closing fence or a count of the rows may follow a table. */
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
