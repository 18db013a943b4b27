// Tables whose header names a column of secrets: CSV, TSV, Markdown, and those that a database or a command prints.
import type { Span } from "./marker.js";
import type { Kind } from "./names.js";
import { HOLDS_NAME, HOLDS_VALUE } from "./records.js";
import { type Form, secretStart } from "./values.js";

/**
 * How a table's cells are parted, and the expression for one cell with what parts it from the next. With a space after
 * each comma, the lines may as well be a call's arguments.
 */
const DIALECTS: [hasDelimiter: RegExp, cell: RegExp, form?: Form][] = [
  [/[|│]/, /((?:\\\||[^|│\r\n]){0,4096})([|│])?/y],
  [/,\S/, /("(?:""|[^"]){0,4096}"|[^,\r\n]*)(,)?/y],
  [/;\S/, /("(?:""|[^"]){0,4096}"|[^;\r\n]*)(;)?/y],
  [/^\w+(?:, \w+)+$/, /([^,\r\n]*)(,)?/y, "loose"],
  [/\S\t/, /([^\t\r\n]*)(\t)?/y],
  [/\S {2}/, /( *(?:\S| (?=\S)){0,4096})( {2,}(?=\S))?/y],
];
/** A line of labels alone, with another line after it. */
const HEADER = /^[\p{L}\d \t"*`|│,;_.()/#\ufeff-]{3,4096}(?=\r?\n)/gmu;
const RULE = /^[\s|│:+=─┼├┤-]*$/;
/** A table may have a few rows that are broken. */
const MAX_MISFITS = 3;

interface Row {
  cells: Span[];
  /** Where the next row starts. */
  next: number;
}

function rowAt(text: string, start: number, cell: RegExp): Row {
  const cells: Span[] = [];
  for (let at = start; ; ) {
    cell.lastIndex = at;
    const [whole = "", content = "", delimiter] = cell.exec(text) ?? [];
    const trimmed = content.trim();
    const wrapping = /^(["`]|\*\*).*\1$/s.exec(trimmed)?.[1]?.length ?? 0;
    const from = at + content.length - content.trimStart().length;
    cells.push([from + wrapping, from + trimmed.length - wrapping]);
    at += whole.length;
    if (!delimiter) return { cells, next: text.indexOf("\n", at) + 1 || text.length };
  }
}

/** The secrets in the tables of a text, each with the kind of its column. */
export function secretsInColumns(text: string, kindOf: (name: string) => Kind | undefined): [Span, Kind][] {
  const found: [Span, Kind][] = [];
  if (!text.includes("\n")) return found;
  HEADER.lastIndex = 0;
  for (let header = HEADER.exec(text); header; header = HEADER.exec(text)) {
    const [line] = header;
    const [, cell, form = "literal"] = DIALECTS.find(([hasDelimiter]) => hasDelimiter.test(line)) ?? [];
    if (!cell) continue;
    const labels = rowAt(line, 0, cell).cells.map((span) => line.slice(...span));
    // The value of a setting is named by another cell of its row.
    const namesAt = labels.findIndex((label) => HOLDS_NAME.test(label));
    const columns = [...labels.entries()].filter(
      ([, label]) => kindOf(label) || (namesAt >= 0 && HOLDS_VALUE.test(label)),
    );
    if (columns.length === 0 || !startsTable(text, header.index, line)) continue;
    let at = text.indexOf("\n", header.index) + 1;
    for (let misfits = 0; at < text.length && misfits < MAX_MISFITS && !/[\r\n]/.test(text.charAt(at)); ) {
      const { cells, next } = rowAt(text, at, cell);
      const fits = cells.length === labels.length && !RULE.test(text.slice(at, next));
      misfits = fits ? 0 : misfits + 1;
      for (const [index, label] of fits ? columns : []) {
        const [start, end] = cells[index] as Span;
        const name = kindOf(label) ? label : text.slice(...(cells[namesAt] as Span));
        const kind = end > start && kindOf(name);
        const offset = kind ? secretStart({ name, kind }, text.slice(start, end), form) : undefined;
        if (kind && offset !== undefined) found.push([[start + offset, end], kind]);
      }
      at = next;
      if (fits) HEADER.lastIndex = at;
    }
  }
  return found;
}

/** Whether the line above is no row of the same table. Further down, a cell "password" is the name of its row. */
function startsTable(text: string, start: number, line: string): boolean {
  const above =
    text
      .slice(Math.max(start - 400, 0), Math.max(start - 1, 0))
      .split("\n")
      .at(-1) ?? "";
  const dialectOf = (row: string): number => DIALECTS.findIndex(([hasDelimiter]) => hasDelimiter.test(row));
  return dialectOf(above) !== dialectOf(line);
}
