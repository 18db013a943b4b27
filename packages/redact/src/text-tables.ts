// Finds secrets in plain-text tables whose header names a column of secrets: CSV, TSV, Markdown, and the
// tables that a database client or a command prints.

import type { SecretSpan } from "./marker.js";
import type { SecretNameKind } from "./names.js";
import { HOLDS_NAME, HOLDS_VALUE } from "./records.js";
import { secretStart, type ValueSyntax } from "./values.js";

/**
 * The table formats, in the order in which they are tried. Each has a test for its header line, and a pattern
 * for one cell with the delimiter after it. Lines with a space after each comma may also be the arguments of
 * a function call, so their syntax is "loose": such a value has to look like a secret by itself.
 */
const TABLE_FORMATS: [hasDelimiter: RegExp, cell: RegExp, syntax?: ValueSyntax][] = [
  [/[|│]/, /((?:\\\||[^|│\r\n]){0,4096})([|│])?/y],
  [/,\S/, /("(?:""|[^"]){0,4096}"|[^,\r\n]*)(,)?/y],
  [/;\S/, /("(?:""|[^"]){0,4096}"|[^;\r\n]*)(;)?/y],
  [/^\w+(?:, \w+)+$/, /([^,\r\n]*)(,)?/y, "loose"],
  [/\S\t/, /([^\t\r\n]*)(\t)?/y],
  [/\S {2}/, /( *(?:\S| (?=\S)){0,4096})( {2,}(?=\S))?/y],
];
/** A possible header: a line that has only labels and delimiters, and is followed by a line break. */
const HEADER = /^[\p{L}\d \t"*`|│,;_.()/#\ufeff-]{3,4096}(?=\r?\n)/gmu;
/** A horizontal rule, such as the line under a Markdown table's header. */
const HORIZONTAL_RULE = /^[\s|│:+=─┼├┤-]*$/;
/**
 * The table ends after this many consecutive lines that are not rows of it. Fewer are tolerated, as broken
 * rows.
 */
const MAX_BROKEN_ROWS = 3;

interface TextTableRow {
  cells: SecretSpan[];
  /** The index at which the next row starts. */
  next: number;
}

/** Splits the line at `start` into cells. Each span excludes the cell's padding, quotes and emphasis. */
function rowAt(text: string, start: number, cell: RegExp): TextTableRow {
  const cells: SecretSpan[] = [];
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

/** Returns the position of each secret in a text's tables, with the kind of the name that marks it as one. */
export function secretsInTextTables(
  text: string,
  kindOf: (name: string) => SecretNameKind | undefined,
): [SecretSpan, SecretNameKind][] {
  const found: [SecretSpan, SecretNameKind][] = [];
  if (!text.includes("\n")) return found;
  HEADER.lastIndex = 0;
  for (let header = HEADER.exec(text); header; header = HEADER.exec(text)) {
    const [line] = header;
    const [, cell, syntax = "literal"] =
      TABLE_FORMATS.find(([hasDelimiter]) => hasDelimiter.test(line)) ?? [];
    if (!cell) continue;
    const labels = rowAt(line, 0, cell).cells.map((span) => line.slice(...span));
    // In a table of settings, with a name column and a value column, each value is named by another cell of
    // its row.
    const namesAt = labels.findIndex((label) => HOLDS_NAME.test(label));
    const columns = [...labels.entries()].filter(
      ([, label]) => kindOf(label) || (namesAt >= 0 && HOLDS_VALUE.test(label)),
    );
    if (columns.length === 0 || !startsTable(text, header.index, line)) continue;
    let at = text.indexOf("\n", header.index) + 1;
    // A blank line ends the table.
    for (
      let brokenRows = 0;
      at < text.length && brokenRows < MAX_BROKEN_ROWS && !/[\r\n]/.test(text.charAt(at));
    ) {
      const { cells, next } = rowAt(text, at, cell);
      const fits = cells.length === labels.length && !HORIZONTAL_RULE.test(text.slice(at, next));
      brokenRows = fits ? 0 : brokenRows + 1;
      for (const [index, label] of fits ? columns : []) {
        const [start, end] = cells[index] as SecretSpan;
        const name = kindOf(label) ? label : text.slice(...(cells[namesAt] as SecretSpan));
        const kind = end > start && kindOf(name);
        const offset = kind ? secretStart({ name, kind }, text.slice(start, end), syntax) : undefined;
        if (kind && offset !== undefined) found.push([[start + offset, end], kind]);
      }
      at = next;
      // A row of this table is not tried as the header of another.
      if (fits) HEADER.lastIndex = at;
    }
  }
  return found;
}

/**
 * Whether a line is the first of its table. In a later row, a cell that reads "password" labels that row and
 * not a column.
 */
function startsTable(text: string, start: number, line: string): boolean {
  const above =
    text
      .slice(Math.max(start - 400, 0), Math.max(start - 1, 0))
      .split("\n")
      .at(-1) ?? "";
  const tableFormatOf = (row: string): number =>
    TABLE_FORMATS.findIndex(([hasDelimiter]) => hasDelimiter.test(row));
  return tableFormatOf(above) !== tableFormatOf(line);
}
