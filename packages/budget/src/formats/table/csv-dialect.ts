// Tells CSV from other text, and detects its dialect: its separator, its header and its number of columns.
import { countsOf } from "../../text/counts.js";
import type { OffsetRange } from "../../text/range.js";
import { firstRows } from "./csv-rows.js";
import { MAX_COLUMNS } from "./table.js";

export interface CsvDialect {
  separator: string;
  /** Where the header starts, or the first row if there is none. */
  start: number;
  /**
   * Whether the first row is a header. It is `"sure"` if that row has a word above a column of numbers or
   * dates, or names several periods such as years. It is `"likely"` if it only differs in form from the rows.
   */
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
/** The header is looked for in this many lines, since titles and export details may come before it. */
const MAX_LEAD_LINES = 20;
/** How many characters a header may extend past its first line, if its names contain line breaks. */
const MAX_HEADER_LENGTH = 4000;
/** Matches lines that are not rows: Excel's `sep=` line, a comment, or a note in brackets. */
const NO_ROW = /^\s*(?:sep=.$|# |\[[^[\]]*\]$)/;

export function dialectOf(text: string, { start, end }: OffsetRange): CsvDialect | undefined {
  const sample = text.slice(start, Math.min(start + SAMPLE_LENGTH, end));
  const lines: RegExpExecArray[] = [];
  for (const line of sample.matchAll(/[^\r\n][^\r\n]*/g)) if (lines.push(line) === MAX_LEAD_LINES) break;
  const dialects = [...SEPARATORS.keys()].flatMap((separator) => {
    const candidates = lines.filter(
      ([line]) => line.includes(separator) && /[^\s,;|"]/.test(line) && !NO_ROW.test(line),
    );
    const dialect = dialectWith(separator, sample, candidates);
    return dialect ? [{ ...dialect, start: start + dialect.start }] : [];
  });
  // Prefer a separator that gives a header. Decimal commas also give a steady number of cells, but no header.
  return dialects.sort(
    (a, b) => Number(a.header === "none") - Number(b.header === "none") || b.width - a.width,
  )[0];
}

/** Tries one separator. `lines` are the first lines of the sample, each of which may be the header. */
function dialectWith(separator: string, sample: string, lines: RegExpExecArray[]): CsvDialect | undefined {
  const rows = lines[0] ? firstRows(sample.slice(lines[0].index), separator, SAMPLE_ROWS) : [];
  const width = usualWidth(rows);
  const body = rows.slice(rows.findIndex((row) => row.length === width));
  const agreeing = body.filter((row) => row.length === width);
  // One row is allowed to differ, since a short table may end with a line of text.
  if (width < 2 || width > MAX_COLUMNS || agreeing.length < Math.max((body.length - 1) * MIN_AGREEMENT, 2))
    return undefined;
  const filled = (row: string[]): number => row.filter(Boolean).length;
  // Lines that merely end in a semicolon are source code.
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
    // A title, or a row of group names, has few of its cells filled. A header may lack one name, for an index
    // column.
    const isTitle = filled(first) < Math.max(usuallyFilled - 1, Math.min(usuallyFilled, 2));
    if (Math.abs(first.length - width) > 1 || isTitle) continue;
    // Sentences and lists in prose have a space after each comma or semicolon.
    const isSpaced = /[,;]/.test(separator) && line.split(`${separator} `).length >= width;
    const header = headerOf(first, below);
    // Without a definite header, lines that mostly just end in the separator are source code.
    if (header !== "sure" && usuallyFilled < 2 && filled(below.at(-1) ?? []) < 2) return undefined;
    if (header !== "sure" && line.includes(`${separator} `) && agreeing.every(endsAsCode)) return undefined;
    // A line such as "name: Ada, age: 36" has labelled values, and is not a header.
    if (header && isSpaced && first.some((name) => LABEL.test(name))) return undefined;
    if (header === "sure" || (header && !(isSpaced && readsAsProse(first, agreeing))))
      return { separator, start, header, width };
    if (first.length === width)
      return !header && isTableWithoutHeader(agreeing, isSpaced)
        ? { separator, start: firstRow ?? start, header: "none", width }
        : undefined;
  }
  return undefined;
}

/**
 * Whether a row looks like a line of a long list in source code, which ends with the separator and perhaps a
 * comment.
 */
function endsAsCode(row: string[]): boolean {
  return /^(?:$|# |\/[/*])/.test(row.at(-1) ?? "");
}

function usualWidth(rows: string[][]): number {
  const counts = countsOf(rows.map(({ length }) => length));
  return [...counts].sort(([a, countOfA], [b, countOfB]) => countOfB - countOfA || b - a)[0]?.[0] ?? 0;
}

const LABEL = /^["']?\p{L}[\p{L}\d_ .-]{0,40}["']?(?::(?!\/\/)|=)/u;

/**
 * Whether the separators belong to a notation other than CSV. They may be inside brackets or between
 * single-quoted strings, as in Python, SQL and source code, or between labelled values, or in the items of a
 * list. A real table's header would not share these traits with its rows.
 */
function isOtherNotation(rows: string[][]): boolean {
  const isCodeFragment = (cell: string): boolean =>
    /^'.*'$/.test(cell) || (cell.match(/[([{]/g)?.length ?? 0) !== (cell.match(/[)\]}]/g)?.length ?? 0);
  const isItem = ([first = ""]: string[]): boolean => /^(?:[-*•]|\d+[.)]) /.test(first);
  const hasLabel = (_: string, column: number): boolean => rows.every((row) => LABEL.test(row[column] ?? ""));
  const isUsual = (test: (row: string[]) => boolean): boolean =>
    rows.filter(test).length >= rows.length * MIN_AGREEMENT;
  return (
    isUsual((row) => row.some(isCodeFragment)) || isUsual(isItem) || (rows[0] as string[]).some(hasLabel)
  );
}

const NUMERIC = /^[-+]?\d[\d.,:/ TZ+-]*$/;
const TYPED = /^[-+]?\p{Sc}?\.?\d[\d.,:/ TZEe%+-]*$|^(?:true|false)$/iu;
const MAX_NAME_LENGTH = 120;
const MIN_SPACED_ROWS = 10;
const patternOf = (cell = ""): string => cell.replace(/\d+/g, "0");

/**
 * Judges whether the first row is a header. A header's names are not numbers or dates, except for several
 * periods (such as years) after a named column. They also differ in form from the cells below.
 */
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

/**
 * Whether rows without a header are still a table. Only a column of numbers, among at least three, tells them
 * from sentences and log lines with commas.
 */
function isTableWithoutHeader(rows: string[][], isSpaced: boolean): boolean {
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
