// Encodes a table as compact input for jq. `TableInput` describes the format, and `query/jq-input.ts`
// generates the jq code that decodes it.

import type { TableInput } from "../part.js";
import type { ColumnReading } from "./cells.js";
import type { EncodedColumn, RowRange } from "./column.js";

export interface NamedColumn extends ColumnReading {
  name: string;
  column: EncodedColumn;
}

/** jq parses one batch at a time, and frees it once its rows are objects. */
const BATCH_ROWS = 500;
/**
 * From this many rows on, columns are encoded to save jq's memory. Each string, and each number that keeps
 * its literal, takes jq about 50 bytes. A shared value or a plain double takes none.
 */
const MIN_ROWS_TO_SAVE = 5000;
/** A column's values are shared only if each occurs this often on average. */
const MIN_REPEATS = 4;

export function tableInput(columns: NamedColumn[], { from, to }: RowRange): TableInput {
  const head = [
    // The head starts with the number of batches and the column names. Shared values are appended to it.
    String(Math.ceil((to - from) / BATCH_ROWS)),
    ...columns.map(({ name }) => JSON.stringify(name)),
  ];
  // Each column's letter is "v" (values as written), "n" (plain doubles) or "s" (indexes of shared values).
  const writers = columns.map(({ column, literalOf }) => {
    const counts = column.counts({ from, to });
    const jsonOf = (cell: string): string =>
      cell === "" ? "null" : (literalOf(cell) ?? JSON.stringify(cell));
    const asWritten = (row: number): string => jsonOf(column.cellAt(row));
    if (to - from < MIN_ROWS_TO_SAVE) return { letter: "v", write: asWritten };
    if (column.values.every((cell, code) => counts[code] === 0 || isDouble(jsonOf(cell))))
      return { letter: "n", write: asWritten };
    if (column.values.length * MIN_REPEATS > to - from) return { letter: "v", write: asWritten };
    const first = head.length;
    for (const [code, cell] of column.values.entries()) head.push(counts[code] === 0 ? "null" : jsonOf(cell));
    return { letter: "s", write: (row: number) => String(first + column.codeAt(row)) };
  });
  const lines = [`[${head.join(",")}]`];
  for (let start = from; start < to; start += BATCH_ROWS) {
    const batch = Array.from({ length: Math.min(BATCH_ROWS, to - start) }, (_, index) =>
      writers.map(({ write }) => write(start + index)).join(","),
    );
    lines.push(`[[${batch.join("],[")}]]`);
  }
  return {
    json: new TextEncoder().encode(lines.join("\n")),
    cells: writers.map(({ letter }) => letter).join(""),
  };
}

/** Whether this JSON is a number that jq would print unchanged after converting it to a double. */
function isDouble(json: string): boolean {
  return json.length < 16 && /^(?:0|-?[1-9]\d*|-?(?:0(?!\.0000)|[1-9]\d*)\.\d*[1-9])$/.test(json);
}
