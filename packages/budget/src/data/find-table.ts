// Tells a table from other text, and finds its separator and its header.
import { countsOf } from "../text/counts.js";
import type { Stretch } from "../text/stretch.js";
import { isFilled, rowsOf } from "./rows.js";

export interface TableForm {
  separator: string;
  /** Where the header starts, or the first row if there is none. */
  start: number;
  hasHeader: boolean;
  /** The number of cells in a row. */
  width: number;
}

export const SEPARATORS = new Map([
  ["\t", "tabs"],
  [";", "semicolons"],
  ["|", "bars"],
  [",", "commas"],
]);

const SAMPLE_LENGTH = 200_000;
const SAMPLE_ROWS = 200;
/** Titles and export details may stand above the header. */
const MAX_LEAD_LINES = 20;
/** How far a header may go on after its first line, in names with line breaks. */
const MAX_HEADER_LENGTH = 4000;
const MAX_COLUMNS = 2000;
/** A line for Excel, a comment, or a note in brackets. */
const NO_ROW = /^\s*(?:sep=.$|# |\[.*\]$)/;
const MIN_AGREEMENT = 0.8;

export function findTable(text: string, { start, end }: Stretch): TableForm | undefined {
  const sample = text.slice(start, Math.min(start + SAMPLE_LENGTH, end));
  const lines = [...sample.slice(0, SAMPLE_LENGTH / 4).matchAll(/[^\r\n]+/g)].slice(0, MAX_LEAD_LINES);
  const forms = [...SEPARATORS.keys()].flatMap((separator) => {
    const candidates = lines.filter(([line]) => line.includes(separator) && !NO_ROW.test(line));
    const form = formWith(separator, sample, candidates);
    return form ? [{ ...form, start: start + form.start }] : [];
  });
  // Decimal commas agree from row to row too, but leave no header.
  return forms.sort((a, b) => Number(b.hasHeader) - Number(a.hasHeader) || b.width - a.width)[0];
}

function formWith(separator: string, sample: string, lines: RegExpExecArray[]): TableForm | undefined {
  const rows = lines[0]
    ? rowsOf(sample.slice(lines[0].index), separator, SAMPLE_ROWS).rows.filter(isFilled)
    : [];
  const width = usualWidth(rows);
  const body = rows.slice(rows.findIndex((row) => row.length === width));
  const agreeing = body.filter((row) => row.length === width);
  // A short table may end in a line of words.
  if (
    width < 2 ||
    width > MAX_COLUMNS ||
    agreeing.length < 2 ||
    agreeing.length < (body.length - 1) * MIN_AGREEMENT
  )
    return undefined;

  const filled = (row: string[]): number => row.filter(Boolean).length;
  const usuallyFilled = filled(agreeing[agreeing.length >> 1] as string[]);
  // Lines that only end in a semicolon are source code.
  if (agreeing.every((row) => filled(row) < 2)) return undefined;
  for (const { index: start, 0: line } of lines) {
    const [first = []] = rowsOf(
      sample.slice(start, start + line.length + MAX_HEADER_LENGTH),
      separator,
      1,
    ).rows.filter(isFilled);
    // A title, or a row of group names, has few of its cells filled. An index column has no name.
    const isTitle = filled(first) < Math.max(usuallyFilled - 1, Math.min(usuallyFilled, 2));
    if (Math.abs(first.length - width) > 1 || isTitle) continue;
    const below = agreeing.slice(agreeing.length >> 1);
    if (isHeader(first, below)) return { separator, start, hasHeader: true, width };
    if (first.length === width)
      return isHeaderless(agreeing) ? { separator, start, hasHeader: false, width } : undefined;
  }
  return undefined;
}

function usualWidth(rows: string[][]): number {
  const counts = countsOf(rows.map(({ length }) => length));
  return [...counts].sort(([a, countOfA], [b, countOfB]) => countOfB - countOfA || b - a)[0]?.[0] ?? 0;
}

const NUMERIC = /^[-+]?\d[\d.,:/ TZ+-]*$/;
const MAX_NAME_LENGTH = 120;
const formOf = (cell = ""): string => cell.replace(/\d+/g, "0");

/** Names are no numbers or dates, unless several follow a named column, and they don't repeat the form of the cells below. */
function isHeader(first: string[], below: string[][]): boolean {
  const names = first.filter(Boolean);
  if (names.some((name) => name.length > MAX_NAME_LENGTH) || /^[[{]|^\d{4}-\d\d-\d\d/.test(names[0] ?? ""))
    return false;
  if (names.length < 4 && names.some((name) => /\s.+\s.+[.!]$/.test(name))) return false;
  const periods = names.filter((name) => /^(?:19|20)\d\d(?:-\d\d){0,2}$/.test(name));
  const arePeriods =
    periods.length > 1 && new Set(periods).size === periods.length && !NUMERIC.test(names[0] ?? "");
  const words = names.filter((name) => !(arePeriods && periods.includes(name)));
  if (words.some((name) => NUMERIC.test(name))) return false;
  const repeated = first.filter(
    (name, column) => words.includes(name) && below.some((row) => formOf(row[column]) === formOf(name)),
  );
  return repeated.length * 2 < words.length;
}

/** Without a header, only a column of numbers among several sets a table apart from sentences and log lines with commas. */
function isHeaderless(rows: string[][]): boolean {
  const [first = []] = rows;
  const isLog = first.some((cell) => /^[[{"]|\b(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR)\b/.test(cell));
  const isNumbers = (_: string, column: number): boolean =>
    rows.every((row) => /^[-+]?[\d.,]*$/.test(row[column] ?? ""));
  return !isLog && first.length > 2 && first.some((cell, column) => cell !== "" && isNumbers(cell, column));
}
