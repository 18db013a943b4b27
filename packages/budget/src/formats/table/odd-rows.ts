// Finds the rows of a table that would spoil a count or a sum: units, totals and second headers. They are
// recognised mainly by their numbers and empty cells, since a label may be in any language.
import { sampleFrom } from "../../map/sample.js";
import { quoted } from "../../slice.js";
import { AMOUNT } from "./cells.js";
import type { EncodedColumn, RowRange } from "./column.js";

/** Gives one column's numeric value in a row, or `NaN` for an empty cell or a word. */
type Amounts = (row: number) => number;

const SAMPLES = 40;
/** In a table with fewer rows, one row is often the sum of the others, or far the largest, by chance. */
const MIN_ROWS = 10;
/** How many rows above the last may be totals, since a tax and an average may follow those. */
const CLOSING_ROWS = 3;
const TOTAL_LABEL = /^(?:grand )?totals?:?$|^sum:?$/i;

/**
 * Returns the range of rows that are the table's data. A row is left out only if it is certainly not data.
 * Every row that is left out or in doubt gets a remark, which is a warning to the model. In a remark, "." is
 * jq's input: the rows in that range.
 */
export function dataRows(columns: EncodedColumn[], count: number): RowRange & { remarks: string[] } {
  const rows = { from: 0, to: count };
  const remarks: string[] = [];
  const numeric = new Map(
    columns.filter((column) => isMostlyAmounts(column, count)).map((column) => [column, amountsOf(column)]),
  );
  const all = [...numeric.values()];
  // Code 0 is the empty cell.
  const filledIn = (row: number): EncodedColumn[] => columns.filter((column) => column.codeAt(row) > 0);
  const shown = (row: number): string =>
    quoted(
      filledIn(row)
        .map((column) => column.cellAt(row))
        .join(" "),
    );
  const isWords = (row: number): boolean =>
    all.every((amounts) => Number.isNaN(amounts(row))) && filledIn(row).some((column) => numeric.has(column));

  if (count > 2 && (isWords(0) || [...numeric.keys()].some((column) => startsWithUnit(column, rows)))) {
    // The row is certainly units if it fills only numeric columns, and with words that occur nowhere else.
    if (
      isWords(0) &&
      filledIn(0).every((column) => numeric.has(column) && column.counts(rows)[column.codeAt(0)] === 1)
    ) {
      remarks.push(`The row below the header is taken for units, and is not in . : ${shown(0)}.`);
      rows.from++;
    } else
      remarks.push(
        `The first row may be units or more of the header, and is in . : ${shown(0)}. .[1:] leaves it out.`,
      );
  }

  const last = count - 1;
  const above = { from: rows.from, to: last };
  const summed = all.filter((amounts) => !Number.isNaN(amounts(last)));
  const addsUp =
    count > MIN_ROWS && summed.length > 0 && summed.every((amounts) => isSumOf(amounts, last, above));
  if (count > 2 && (addsUp || isLabelledTotal(filledIn(last), last, rows))) {
    remarks.push(`The last row is taken for totals, and is not in . : ${shown(last)}.`);
    rows.to--;
  } else if (
    count > 2 &&
    (all.some((amounts) => standsOut(amounts, last, above)) || breaksPattern(columns, numeric, above))
  )
    remarks.push(`The last row may be totals or a note, and is in . : ${shown(last)}. .[:-1] leaves it out.`);

  const remarkOn = (what: string, found: number[]): void => {
    const [first] = found;
    if (first === undefined) return;
    remarks.push(
      `Rows in . that ${what}: ${found.length}; the first is .[${first - rows.from}], ${shown(first)}.`,
    );
  };
  if (count > MIN_ROWS) {
    const sums = new Set(
      all.flatMap((amounts) => [...totalsAtEnds(amounts, above), ...subtotals(amounts, rows)]),
    );
    remarkOn(
      "add up others, and may be totals",
      [...sums].filter((row) => row < rows.to).sort((a, b) => a - b),
    );
  }
  const headers: number[] = [];
  // If only one column has numbers, a word in it is a missing value and not a header.
  for (let row = 1; row < last && all.length > 1; row++)
    if (isWords(row) && filledIn(row).filter((column) => numeric.has(column)).length > 1) headers.push(row);
  remarkOn("have words in place of all numbers, as a header has", headers);
  return { ...rows, remarks };
}

function isMostlyAmounts(column: EncodedColumn, count: number): boolean {
  const rows = sampleFrom({ length: count, at: (row) => row }, SAMPLES);
  const cells = rows.map((row) => column.cellAt(row)).filter(Boolean);
  return cells.length > 0 && cells.filter((cell) => AMOUNT.test(cell)).length * 2 >= cells.length;
}

/** Whether a column's first cell looks like a unit. A unit may contain digits, as "1000 t" does. */
function startsWithUnit(column: EncodedColumn, rows: RowRange): boolean {
  const hasMarks = (row: number): boolean =>
    /[^\d.,\s+-]/.test(column.cellAt(row)) && Number.isNaN(Number(column.cellAt(row)));
  return hasMarks(0) && !hasMarks(1) && !hasMarks(2) && column.counts(rows)[column.codeAt(0)] === 1;
}

function amountsOf(column: EncodedColumn): Amounts {
  const amounts = new Float64Array(column.values.length);
  for (const [code, cell] of column.values.entries()) amounts[code] = amountOf(cell);
  return (row) => amounts[column.codeAt(row)] as number;
}

/**
 * The approximate value of a cell in any notation. It is used only to recognise odd rows and never reaches
 * jq, so it needn't be exact.
 */
function amountOf(cell: string): number {
  const plain = cell === "" ? Number.NaN : Number(cell);
  if (!Number.isNaN(plain) || !AMOUNT.test(cell)) return plain;
  const [, whole = "", decimals = ""] =
    /^(.*?)(?:[.,](\d{1,2}|\d{4,}))?$/.exec(cell.replace(/[^\d.,]/g, "")) ?? [];
  return Number(`${whole.replace(/[.,]/g, "")}.${decimals}`) * (/[-−(]/.test(cell) ? -1 : 1);
}

function statsOf(amounts: Amounts, { from, to }: RowRange): { sum: number; largest: number; count: number } {
  let [sum, largest, count] = [0, 0, 0];
  for (let row = from; row < to; row++) {
    const amount = amounts(row);
    if (Number.isNaN(amount)) continue;
    sum += amount;
    largest = Math.max(largest, Math.abs(amount));
    count++;
  }
  return { sum, largest, count };
}

/** Compares with a tolerance, since a sum of rounded amounts is a little off. */
function isNear(amount: number, sum: number): boolean {
  return sum !== 0 && Math.abs(amount - sum) <= Math.abs(sum) * 1e-4;
}

/** Whether a row's amount is the sum of the others. A sum that equals one of them may be a mere repeat. */
function isSumOf(amounts: Amounts, row: number, others: RowRange): boolean {
  const { sum, largest } = statsOf(amounts, others);
  return isNear(amounts(row), sum) && Math.abs(sum) !== largest;
}

/** Whether a row's amount is the sum or the mean of the other rows, or too large to be one of them. */
function standsOut(amounts: Amounts, row: number, others: RowRange): boolean {
  const amount = amounts(row);
  const { sum, largest, count } = statsOf(amounts, others);
  const isMean =
    !Number.isInteger(amount) &&
    Math.abs(amount - sum / count) <= Math.min(Math.abs(amount), 1) * 0.005 &&
    Math.abs(amount) < largest;
  const isHuge = Math.abs(amount) > largest * 1.5 && Math.abs(amount) >= Math.abs(sum) / 3;
  return isSumOf(amounts, row, others) || (count >= MIN_ROWS && (isMean || isHuge));
}

function isLabelledTotal([label, ...sums]: EncodedColumn[], row: number, rows: RowRange): boolean {
  return (
    label !== undefined &&
    TOTAL_LABEL.test(label.cellAt(row)) &&
    sums.length > 0 &&
    sums.every((column) => /\d/.test(column.cellAt(row))) &&
    label.counts(rows)[label.codeAt(row)] === 1
  );
}

/**
 * Whether the row after `above` has an empty cell where all those rows have a value, or a word where all have
 * a number.
 */
function breaksPattern(
  columns: EncodedColumn[],
  numeric: Map<EncodedColumn, Amounts>,
  above: RowRange,
): boolean {
  return columns.some((column) => {
    const amounts = numeric.get(column);
    if (column.codeAt(above.to) === 0) return column.counts(above)[0] === 0;
    return (
      amounts && Number.isNaN(amounts(above.to)) && statsOf(amounts, above).count === above.to - above.from
    );
  });
}

/**
 * Finds totals at the ends of a table: the first row if it is the sum of the others, and any closing row that
 * is the sum of those above it.
 */
function totalsAtEnds(amounts: Amounts, { from, to }: RowRange): number[] {
  const closing = Array.from({ length: CLOSING_ROWS }, (_, index) => to - 1 - index);
  return [
    ...(isSumOf(amounts, from, { from: from + 1, to: to + 1 }) ? [from] : []),
    ...closing.filter((row) => isSumOf(amounts, row, { from, to: row })),
  ];
}

/**
 * Finds the rows that each sum the rows since the previous subtotal, if such groups run to the end of the
 * table.
 */
function subtotals(amounts: Amounts, { from, to }: RowRange, smallestGroup = 2): number[] {
  const found: number[] = [];
  let [sum, count] = [0, 0];
  for (let row = from; row < to; row++) {
    const amount = amounts(row);
    if (Number.isNaN(amount)) continue;
    if (count >= (found.length > 0 ? smallestGroup : 2) && isNear(amount, sum)) {
      found.push(row);
      [sum, count] = [0, 0];
    } else [sum, count] = [sum + amount, count + 1];
  }
  if (found.length > 1 && count <= CLOSING_ROWS) return found;
  // The subtotal of a single row looks like a repeated amount, so groups of one are allowed only on a second
  // try.
  return found.length > 0 && smallestGroup > 1 ? subtotals(amounts, { from, to }, 1) : [];
}
