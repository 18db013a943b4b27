// Decides whether the cells of a table's column become numbers, booleans or strings in a jq query. Numbers
// are converted as text, never through a double, so that they keep their digits.
import { hasWorkers } from "../../query/worker-module.js";
import { quoted } from "../../slice.js";
import type { EncodedColumn, RowRange } from "./column.js";

export interface ColumnReading {
  /**
   * Returns the JSON of a cell that is a number or a boolean, or `undefined` for a cell that stays a string.
   */
  literalOf(cell: string): string | undefined;
  /** A warning to the model about how the column was read, worded to follow the column's path. */
  remark?: string;
}

interface ColumnNumberNotation {
  pattern: RegExp;
  /** Rewrites a cell as a JSON number. */
  plain(cell: string): string;
  remark?: string;
}

/**
 * A leading zero or plus marks a code, such as a postcode or a telephone number, so this pattern rejects it.
 */
const PLAIN: ColumnNumberNotation = {
  pattern: /^-?(?:(?:0|[1-9]\d*)(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d{1,3})?$/,
  plain: (cell) => (cell[0] === "." || cell[1] === "." ? cell.replace(/^(-?)\./, "$10.") : cell),
};
const THOUSANDS_COMMAS: ColumnNumberNotation = {
  pattern: /^-?(?:0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+)?$/,
  plain: (cell) => cell.replaceAll(",", ""),
  remark: "has commas between thousands, and is read as numbers",
};
const DECIMAL_COMMA: ColumnNumberNotation = {
  pattern: /^-?(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[. \u00a0\u202f]\d{3})+)(?:,\d+)?$/,
  plain: (cell) => cell.replace(/[. \u00a0\u202f]/g, "").replace(",", "."),
  remark: "has decimal commas, and is read as numbers",
};

const DATE_NAME = /date|day|time|created|updated|modified|due|_at$|_on$/i;
const SERIAL_DATE = /^[2-5]\d{4}(?:\.\d+)?$/;
const BOOLEAN = /^(?:true|false)$/i;
const MAX_NUMBER_LENGTH = 100;
/**
 * A column with more text cells than this for each number is plainly text, and gets no warning about its
 * numbers.
 */
const MAX_WORDS_PER_NUMBER = 20;

const asStrings = (remark?: string): ColumnReading => ({ literalOf: () => undefined, remark });

/**
 * Decides from all the cells of a column how each is read. A column becomes numbers only if that loses
 * nothing.
 */
export function readColumn(
  name: string,
  column: EncodedColumn,
  rows: RowRange,
  separator: string,
): ColumnReading {
  const counts = column.counts(rows);
  const [numeric, words]: [string[], string[]] = [[], []];
  let [numberCount, wordCount] = [0, 0];
  // Code 0 is the empty cell, which is skipped.
  for (let code = 1; code < counts.length; code++) {
    const [cell, count] = [column.values[code] as string, counts[code] as number];
    if (count === 0) continue;
    const isNumber = isNumeric(cell);
    (isNumber ? numeric : words).push(cell);
    if (isNumber) numberCount += count;
    else wordCount += count;
  }
  if (numberCount === 0 && words.every((cell) => BOOLEAN.test(cell)))
    return { literalOf: (cell) => cell.toLowerCase() };
  if (numberCount <= wordCount)
    return asStrings(
      remarkOnText(words) ??
        (numberCount * MAX_WORDS_PER_NUMBER >= wordCount ? remarkOnMinority(numeric) : undefined),
    );

  const format = numberNotationOf(numeric, separator);
  if (typeof format !== "object") return asStrings(remarkOnText(numeric) ?? format);
  const remarks = [
    format.remark,
    DATE_NAME.test(name) &&
      numeric.every((cell) => SERIAL_DATE.test(cell)) &&
      "may be a spreadsheet's dates, in days since 1899-12-30",
    format === PLAIN && remarkOnPoints(numeric, separator),
    remarkOnEqualNumbers(numeric),
    words[0] !== undefined &&
      `has ${wordCount} cells that are no number and stay strings, such as ${quoted(words[0])}${hasWorkers ? `; jq's "numbers" skips them` : ""}`,
  ];
  return {
    literalOf: (cell) => (wordCount === 0 || isNumeric(cell) ? format.plain(cell) : undefined),
    remark: remarks.filter(Boolean).join(", and ") || undefined,
  };
}

/**
 * Whether a cell looks like a number in any notation. An exponent needs a sign or a decimal point, since
 * "12E3" is as likely to be a code.
 */
function isNumeric(cell: string): boolean {
  return (
    cell.length <= MAX_NUMBER_LENGTH &&
    /^-?(?:\.?\d[\d., \u00a0\u202f]*(?:[eE][+-]\d{1,3})?|\d\.\d+[eE]\d{1,3})$/.test(cell)
  );
}

/**
 * Returns the notation that all these cells share, or the reason why they stay strings. Codes, IP addresses
 * and versions are plainly text, and get `undefined` in place of a reason.
 */
function numberNotationOf(cells: string[], separator: string): ColumnNumberNotation | string | undefined {
  const fits = ({ pattern }: ColumnNumberNotation): boolean => cells.every((cell) => pattern.test(cell));
  const format = [PLAIN, THOUSANDS_COMMAS, DECIMAL_COMMA].find(fits);
  const withComma = format === PLAIN ? undefined : cells.find((cell) => cell.includes(","));
  if (!format || (format !== PLAIN && withComma === undefined)) {
    const misfit = cells.find((cell) => !PLAIN.pattern.test(cell)) ?? "";
    const isCode = /^0\d/.test(misfit) || (!format && /\..*\./.test(misfit));
    return isCode ? undefined : `stays strings, as the marks in ${quoted(misfit)} may be those of a code`;
  }
  if (format === THOUSANDS_COMMAS && fits(DECIMAL_COMMA))
    return `stays strings, as the comma in "${withComma}" may part decimals or thousands`;
  // "1,2" and "100,200" may be lists. CSV that is separated by commas seldom has decimal commas, and amounts
  // seldom all start with three digits.
  const mayBeLists =
    format === DECIMAL_COMMA
      ? separator === "," && cells.every((cell) => /^[\d,]+$/.test(cell))
      : format === THOUSANDS_COMMAS && cells.every((cell) => /^\d{3}(?:,\d{3})*$/.test(cell));
  if (mayBeLists) return `stays strings, as "${withComma}" may be a list, and no amount`;
  return whyZerosCount(cells, format) ?? format;
}

/**
 * Returns a reason to keep the cells as strings if a trailing zero may matter. It is padding only if all
 * cells have the same number of decimals. Otherwise it may tell version 3.10 from 3.1.
 */
function whyZerosCount(cells: string[], { plain }: ColumnNumberNotation): string | undefined {
  const decimalsOf = (cell: string): string => /\.(\d*[1-9]\d*)$/.exec(plain(cell))?.[1] ?? "";
  const padded = cells.find((cell) => cell.endsWith("0") && decimalsOf(cell) !== "");
  if (padded === undefined) return undefined;
  const { length } = decimalsOf(padded);
  const other = cells.find((cell) => ![0, length].includes(decimalsOf(cell).length));
  return other && `stays strings, as "${padded}" beside "${other}" may be a version, whose last zero counts`;
}

/**
 * Warns if the points may separate thousands, as in many countries' spreadsheets, which write 1.200 for
 * twelve hundred. In CSV with commas, that is suspected only if some cells have no point, such as 950.
 */
function remarkOnPoints(cells: string[], separator: string): string | false {
  const pointed = cells.find((cell) => cell.includes("."));
  return (
    pointed !== undefined &&
    cells.every((cell) => DECIMAL_COMMA.pattern.test(cell)) &&
    (separator !== "," || cells.some((cell) => !cell.includes("."))) &&
    `has points as in "${pointed}", which are read as decimal points but may part thousands`
  );
}

/** Warns if the column has cells such as "3" and "3.0", which become the same number. */
function remarkOnEqualNumbers(cells: string[]): string | undefined {
  const ZEROS = /[.,]00?$/;
  const padded = new Map(
    cells.filter((cell) => ZEROS.test(cell)).map((cell) => [cell.replace(ZEROS, ""), cell]),
  );
  const unpadded = padded.size > 0 ? cells.find((cell) => padded.has(cell)) : undefined;
  return unpadded && `has both "${unpadded}" and "${padded.get(unpadded)}", which are read as one number`;
}

function remarkOnMinority([number]: string[]): string | undefined {
  return number && `stays strings, even those such as ${quoted(number)}, as most of its cells are no numbers`;
}

/** Matches a number, perhaps with a currency, a unit, a plus or an accountant's brackets. */
export const AMOUNT =
  /^[-+−(]?(?:\p{Sc}|[A-Z]{3} )? ?-?\d{1,40}(?:[.'’ \u00a0\u202f]\d{3}|,\d{2,3}){0,12}(?:[.,]\d{1,40})?(?:[eE][+-]\d{1,3})?\s?(?:\p{Sc}|%|\p{L}{1,3})?[-)]?$/u;
const DAY_FIRST = /^\d{1,2}([./ -])(?:\d{1,2}|[A-Za-z]{3,9})\1\d{4}\b/;
const SAMPLES = 200;

/** Warns of text that a query could mistake for numbers, or for dates that sort in order of time. */
function remarkOnText(cells: string[]): string | undefined {
  const sample = cells.slice(0, SAMPLES);
  const usual = (test: (cell: string) => boolean): string | undefined => {
    const passing = sample.filter(test);
    return passing.length * 2 > sample.length ? passing[0] : undefined;
  };
  const date = usual((cell) => DAY_FIRST.test(cell));
  if (date) return `has dates as written, such as ${quoted(date)}, which don't compare in the order of time`;
  const amount = usual((cell) => AMOUNT.test(cell) && !isNumeric(cell));
  return amount && `stays strings, as its numbers have a unit or another mark, such as "${amount}"`;
}
