// Tells CSV from other text, and finds its separator and its header.
import { countsOf } from "../../text/counts.js";
import type { Stretch } from "../../text/stretch.js";
import { firstRows } from "./csv-rows.js";
import { MAX_COLUMNS } from "./table.js";

export interface CsvForm {
  separator: string;
  /** Where the header starts, or the first row if there is none. */
  start: number;
  /** A first row is `"sure"` to be a header if it has a word above a column of numbers or dates. */
  header: "sure" | "likely" | "none";
  /** The number of cells in a row. */
  width: number;
}

export const SEPARATORS = new Map([
  ["\t", "tabs"],
  [";", "semicolons"],
  ["|", "bars"],
  [",", "commas"],
]);

/** The share of a table's rows that must have the same number of cells. */
export const MIN_AGREEMENT = 0.8;
const SAMPLE_LENGTH = 200_000;
const SAMPLE_ROWS = 200;
/** Titles and export details may stand above the header. */
const MAX_LEAD_LINES = 20;
/** How far a header may go on after its first line, in names with line breaks. */
const MAX_HEADER_LENGTH = 4000;
/** A line for Excel, a comment, or a note in brackets. */
const NO_ROW = /^\s*(?:sep=.$|# |\[[^[\]]*\]$)/;

export function formOf(text: string, { start, end }: Stretch): CsvForm | undefined {
  const sample = text.slice(start, Math.min(start + SAMPLE_LENGTH, end));
  const lines: RegExpExecArray[] = [];
  for (const line of sample.matchAll(/[^\r\n][^\r\n]*/g)) if (lines.push(line) === MAX_LEAD_LINES) break;
  const forms = [...SEPARATORS.keys()].flatMap((separator) => {
    const candidates = lines.filter(
      ([line]) => line.includes(separator) && /[^\s,;|"]/.test(line) && !NO_ROW.test(line),
    );
    const form = formWith(separator, sample, candidates);
    return form ? [{ ...form, start: start + form.start }] : [];
  });
  // Decimal commas agree from row to row too, but leave no header.
  return forms.sort(
    (a, b) => Number(a.header === "none") - Number(b.header === "none") || b.width - a.width,
  )[0];
}

function formWith(separator: string, sample: string, lines: RegExpExecArray[]): CsvForm | undefined {
  const rows = lines[0] ? firstRows(sample.slice(lines[0].index), separator, SAMPLE_ROWS) : [];
  const width = usualWidth(rows);
  const body = rows.slice(rows.findIndex((row) => row.length === width));
  const agreeing = body.filter((row) => row.length === width);
  // A short table may end in a line of words.
  if (width < 2 || width > MAX_COLUMNS || agreeing.length < Math.max((body.length - 1) * MIN_AGREEMENT, 2))
    return undefined;
  const filled = (row: string[]): number => row.filter(Boolean).length;
  // Lines that only end in a semicolon are source code.
  if (agreeing.every((row) => filled(row) < 2) || isOtherNotation(agreeing)) return undefined;

  const usuallyFilled = filled(agreeing[agreeing.length >> 1] as string[]);
  const below = agreeing.slice(agreeing.length >> 1);
  let firstRow: number | undefined;
  for (const { index: start, 0: line } of lines) {
    const [first = []] = firstRows(
      sample.slice(start, start + line.length + MAX_HEADER_LENGTH),
      separator,
      1,
    );
    if (first.length === width && filled(first) > 1) firstRow ??= start;
    // A title, or a row of group names, has few of its cells filled. An index column has no name.
    const isTitle = filled(first) < Math.max(usuallyFilled - 1, Math.min(usuallyFilled, 2));
    if (Math.abs(first.length - width) > 1 || isTitle) continue;
    // Sentences and lists in prose have a space after each comma or semicolon.
    const isSpaced = /[,;]/.test(separator) && line.split(`${separator} `).length >= width;
    const header = headerOf(first, below);
    // Without a sure header, lines that mostly just end in the separator are source code.
    if (header !== "sure" && usuallyFilled < 2 && filled(below.at(-1) ?? []) < 2) return undefined;
    if (header !== "sure" && line.includes(`${separator} `) && agreeing.every(endsAsCode)) return undefined;
    if (header && isSpaced && first.some((name) => LABEL.test(name))) return undefined;
    if (header === "sure" || (header && !(isSpaced && readsAsProse(first, agreeing))))
      return { separator, start, header, width };
    if (first.length === width)
      return !header && isHeaderless(agreeing, isSpaced)
        ? { separator, start: firstRow ?? start, header: "none", width }
        : undefined;
  }
  return undefined;
}

/** Source code ends each line of a long list with its separator, and perhaps a comment. */
function endsAsCode(row: string[]): boolean {
  return /^(?:$|# |\/[/*])/.test(row.at(-1) ?? "");
}

function usualWidth(rows: string[][]): number {
  const counts = countsOf(rows.map(({ length }) => length));
  return [...counts].sort(([a, countOfA], [b, countOfB]) => countOfB - countOfA || b - a)[0]?.[0] ?? 0;
}

const LABEL = /^["']?\p{L}[\p{L}\d_ .-]{0,40}["']?(?::(?!\/\/)|=)/u;

/**
 * Whether the separators belong to something else: they stand inside brackets or between single quotes, as in Python,
 * SQL and source code, or between labelled values, or in the items of a list. A header would differ from its rows in that.
 */
function isOtherNotation(rows: string[][]): boolean {
  const isPiece = (cell: string): boolean =>
    /^'.*'$/.test(cell) || (cell.match(/[([{]/g)?.length ?? 0) !== (cell.match(/[)\]}]/g)?.length ?? 0);
  const isItem = ([first = ""]: string[]): boolean => /^(?:[-*•]|\d+[.)]) /.test(first);
  const hasLabel = (_: string, column: number): boolean => rows.every((row) => LABEL.test(row[column] ?? ""));
  const isUsual = (test: (row: string[]) => boolean): boolean =>
    rows.filter(test).length >= rows.length * MIN_AGREEMENT;
  return isUsual((row) => row.some(isPiece)) || isUsual(isItem) || (rows[0] as string[]).some(hasLabel);
}

const NUMERIC = /^[-+]?\d[\d.,:/ TZ+-]*$/;
const TYPED = /^[-+]?\p{Sc}?\.?\d[\d.,:/ TZEe%+-]*$|^(?:true|false)$/iu;
const MAX_NAME_LENGTH = 120;
const MIN_SPACED_ROWS = 10;
const patternOf = (cell = ""): string => cell.replace(/\d+/g, "0");

/** Names are no numbers or dates, unless several follow a named column, and they don't repeat the form of the cells below. */
export function headerOf(first: string[], below: string[][]): "sure" | "likely" | undefined {
  const names = first.filter(Boolean);
  if (/^[[{]|^\/[/*]|^\d{4}-\d\d-\d\d/.test(names[0] ?? "") || names.some((name) => name.endsWith("{")))
    return undefined;
  const periods = names.filter((name) => /^(?:19|20)\d\d(?:-\d\d){0,2}$/.test(name));
  const arePeriods =
    periods.length > 1 && new Set(periods).size === periods.length && !NUMERIC.test(names[0] ?? "");
  const words = new Set(names.filter((name) => !(arePeriods && periods.includes(name))));
  if ([...words].some((name) => NUMERIC.test(name))) return undefined;
  const repeated = first.filter(
    (name, column) => words.has(name) && below.some((row) => patternOf(row[column]) === patternOf(name)),
  );
  if (repeated.length * 2 >= words.size) return undefined;
  if (names.length < 4 && names.some((name) => name.length > MAX_NAME_LENGTH || /\s.+\s.+[.!]$/.test(name)))
    return undefined;
  const isAboveValues = (name: string, column: number): boolean =>
    name !== "" &&
    !TYPED.test(name) &&
    below.filter((row) => TYPED.test(row[column] ?? "")).length * 2 > below.length;
  if (arePeriods || first.some(isAboveValues)) return "sure";
  return names.some((name) => name.length > MAX_NAME_LENGTH) ? undefined : "likely";
}

function readsAsProse(first: string[], rows: string[][]): boolean {
  return (
    rows.length < MIN_SPACED_ROWS || first.some((name) => name.split(" ").length > 3 || /[.!?]$/.test(name))
  );
}

/** Without a header, only a column of numbers among several sets a table apart from sentences and log lines with commas. */
function isHeaderless(rows: string[][], isSpaced: boolean): boolean {
  const [first = []] = rows;
  const isLog = first.some((cell) => /^[[{"]|\b(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR)\b/.test(cell));
  const isNumbers = (column: number): boolean =>
    rows.every((row) => /^[-+]?[\d.,]*$/.test(row[column] ?? ""));
  const hasThousands = rows.every((row) => /[^\d,.]\d{1,3},\d{3},\d{3}\b/.test(row.join()));
  // Source code ends each line of a long list with a comma.
  const isList =
    rows.every((row) => row.at(-1) === "") && rows.flat().every((cell) => /^(?:0x)?[\da-f]*$/i.test(cell));
  const isSentence = hasThousands || (isSpaced && first.some((cell) => cell.includes(" ")));
  return (
    !isLog &&
    !isList &&
    !isSentence &&
    first.length > 2 &&
    first.some((cell, column) => cell !== "" && isNumbers(column))
  );
}
