// Finds Markdown tables, as GitHub defines them: https://github.github.com/gfm/#tables-extension-
import type { MarkdownIt, Token } from "markdown-it";
import type { OffsetRange } from "../text/range.js";
import type { DataFormat, DataPart, LineIndexedText } from "./part.js";
import { MAX_COLUMNS, TableBuilder } from "./table/table.js";

/** The row of dashes under a header. */
export const DELIMITER_ROW = /^(?=[^\r\n|]{0,999}\|)(?=[ \t|:]{0,99}-)[-|: \t][-|: \t]*$/gm;
const MAX_TABLES = 2000;

let parser: MarkdownIt | undefined;

export const findMarkdownTables: DataFormat = async (source, sections) => {
  const tables = sections.flatMap((section) => tablesIn(source.text, section));
  if (tables.length === 0 || tables.length > MAX_TABLES) return { parts: [] };
  parser ??= new (await import("markdown-it")).default("zero").enable("table");
  return { parts: tables.flatMap((table) => readTable(parser as MarkdownIt, source, table) ?? []) };
};

/**
 * Finds the ranges that may be tables: from the line above a row of dashes to the last line with a bar before
 * a blank line.
 */
function tablesIn(text: string, section: OffsetRange): OffsetRange[] {
  const block = text.slice(section.start, section.end);
  if (!block.includes("|")) return [];
  const tables: OffsetRange[] = [];
  const blankLine = /(?:\r\n|\r(?!\n)|\n)[ \t]*[\r\n]|$/g;
  for (const { index, 0: row } of block.matchAll(DELIMITER_ROW)) {
    const open = tables.at(-1);
    const isInside = open !== undefined && index < open.end;
    // Inside a table, a row of single dashes is a row of missing values, and starts no new table.
    if (index === 0 || (isInside && !row.includes("---"))) continue;
    const start = startOfLineAbove(block, index);
    if (isInside && start <= open.start) continue;
    blankLine.lastIndex = index;
    const end = isInside ? open.end : (blankLine.exec(block)?.index ?? block.length);
    if (isInside) open.end = start;
    if (tables.push({ start, end }) > MAX_TABLES) break;
  }
  return tables.map(({ start, end }) => {
    const lastBar = start + block.slice(start, end).lastIndexOf("|");
    const length = /^[^\r\n]*/.exec(block.slice(lastBar, end))?.[0].length ?? 0;
    return { start: section.start + start, end: section.start + lastBar + length };
  });
}

function startOfLineAbove(text: string, lineStart: number): number {
  let start = lineStart - (text.startsWith("\r\n", lineStart - 2) ? 2 : 1);
  while (start > 0 && text[start - 1] !== "\n" && text[start - 1] !== "\r") start--;
  return start;
}

function readTable(
  parser: MarkdownIt,
  source: LineIndexedText,
  { start, end }: OffsetRange,
): DataPart | undefined {
  // Each replacement keeps the length, so offsets stay valid.
  const markdown = source.text
    .slice(start, end)
    .replace(/\r(?!\n)/g, "\n")
    .replace(/\r|^\ufeff/g, " ");
  let table: TableBuilder | undefined;
  let [cells, at]: [Token[], number] = [[], 0];
  const nextLine = (): OffsetRange => {
    const line = {
      start: start + at,
      end: start + (markdown.indexOf("\n", at) + 1 || markdown.length + 1) - 1,
    };
    at = line.end - start + 1;
    return line;
  };
  function endRow(): void {
    const [row, line] = [cells.map(({ content }) => content), nextLine()];
    cells = [];
    if (table) table.add(row, line, cellCount(source.text.slice(line.start, line.end)));
    else {
      table = new TableBuilder(source, {
        start,
        end,
        notation: "Markdown table",
        separator: "|",
        header: row,
        width: row.length,
      });
      // Skip the row of dashes.
      nextLine();
    }
  }
  // Tokens are consumed as the parser pushes them. It makes three for each cell, and keeping them would take
  // a hundred times the memory of the text.
  const tokens: Token[] = [];
  let isOver = false;
  tokens.push = (token: Token): number => {
    isOver ||= token.type === "table_close" || token.type === "paragraph_open" || cells.length > MAX_COLUMNS;
    if (token.type === "inline" && !isOver) cells.push(token);
    else if (token.type === "tr_close" && !isOver) endRow();
    return 0;
  };
  parser.block.parse(markdown, parser, {}, tokens);

  // The parser ends a table early at an indented line, or once too many cells are missing. The remaining
  // lines then don't belong to the table.
  return table?.toPart([], Math.min(start + at, end));
}

/** Counts the cells that a row has in the text. The parser drops those for which the header has no column. */
function cellCount(row: string): number {
  return row
    .trim()
    .replace(/^\||(?<!\\)\|$/g, "")
    .split(/(?<!\\)\|/).length;
}
