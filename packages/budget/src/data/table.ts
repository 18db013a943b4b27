import { memberPath } from "../text/path.js";
import type { Stretch } from "../text/stretch.js";
import { readColumn } from "./cells.js";
import { findTable, SEPARATORS } from "./find-table.js";
import type { Data } from "./found-data.js";
import { isFilled, rowsOf } from "./rows.js";

/** Every row has every column, so rows of very different lengths would make far more JSON than there is text. */
const MAX_GROWTH = 8;

/** Reads a stretch of text as CSV with any usual separator, into an array with an object for each row; `undefined` if it is no table. */
export function readTable(text: string, stretch: Stretch): Data | undefined {
  const form = findTable(text, stretch);
  if (!form) return undefined;
  const { separator, start, hasHeader } = form;
  const end = start + lengthWithoutClosingWords(text.slice(start, stretch.end), separator);
  const read = rowsOf(text.slice(start, end), separator);
  const remarks =
    read.badRow === undefined
      ? []
      : [`Its quotes don't pair from row ${read.badRow} on, so all are kept as characters of the cells.`];
  const all = read.rows.filter(isFilled);
  const header = (hasHeader && all.shift()) || [];
  const rows = dataRows(all, form.width, remarks);
  const width = rows.reduce((most, { length }) => Math.max(most, length), header.length);
  if (rows.length * width > (end - start) * MAX_GROWTH) return undefined;

  const taken = new Set<string>();
  const columns = Array.from({ length: width }, (_, index) => index).flatMap((index) => {
    const cells = rows.map((row) => row[index] ?? "");
    if (!header[index] && !cells.some(Boolean)) return [];
    const name = uniqueName(header[index], index, taken);
    const { jsonOf, remark } = readColumn(name, cells, separator);
    if (remark) remarks.push(`${memberPath(".[]", name)} ${remark}.`);
    return [{ key: `${JSON.stringify(name)}:`, cells, jsonOf }];
  });
  const objects = rows.map(
    (_, row) => `{${columns.map(({ key, cells, jsonOf }) => key + jsonOf(cells[row] as string)).join(",")}}`,
  );
  const names = hasHeader ? "named by its header" : "numbered, as it has no header";
  const subject = `the array of the rows of its CSV (${SEPARATORS.get(separator)}), each an object with the columns ${names}`;
  return { start, end, subject, json: `[${objects.join(",")}]`, values: [], size: end - start, remarks };
}

const MAX_CLOSING_LINES = 10;

/** A closing fence or a count of the rows may follow a table. */
function lengthWithoutClosingWords(table: string, separator: string): number {
  let end = table.trimEnd().length;
  for (let lines = 0; lines < MAX_CLOSING_LINES; lines++) {
    const start = Math.max(table.lastIndexOf("\n", end - 1), table.lastIndexOf("\r", end - 1)) + 1;
    const line = table.slice(start, end);
    if (start === 0 || line.includes(separator) || line.endsWith('"')) break;
    end = table.slice(0, start).trimEnd().length;
  }
  return end;
}

/** Leaves out the rows that would spoil a count or a sum, and says which. */
function dataRows(all: string[][], width: number, remarks: string[]): string[][] {
  const shown = (row: string[] = []): string => JSON.stringify(row.filter(Boolean).join(" ").slice(0, 80));
  const rows = [...all];
  const [first = [], second = []] = rows;
  const isUnit = (cell: string, column: number): boolean =>
    cell === "" || (cell.length <= 12 && !/\d/.test(cell) && /^-?\d/.test(second[column] ?? ""));
  if (first.length === width && first.every(isUnit))
    remarks.push(`The row below the header is taken for units, and is not in . : ${shown(rows.shift())}.`);
  const last = rows.at(-1)?.filter(Boolean) ?? [];
  const [label = "", ...sums] = last;
  const isTotal = /^(?:grand )?totals?:?$|^sum:?$/i.test(label) && sums.every((cell) => /\d/.test(cell));
  if (isTotal && !rows.slice(0, -1).some((row) => row.includes(label)))
    remarks.push(`The last row is taken for totals, and is not in . : ${shown(rows.pop())}.`);

  const uneven = rows.filter(({ length }) => length !== width);
  if (uneven[0]) {
    const place = `the first is .[${rows.indexOf(uneven[0])}], ${shown(uneven[0])}`;
    remarks.push(`Rows that have more or fewer than ${width} cells: ${uneven.length}; ${place}.`);
  }
  return rows;
}

function uniqueName(given: string | undefined, index: number, taken: Set<string>): string {
  let name = given?.replace(/\s+/g, " ") || `column_${index + 1}`;
  while (taken.has(name)) name += `_${index + 1}`;
  taken.add(name);
  return name;
}
