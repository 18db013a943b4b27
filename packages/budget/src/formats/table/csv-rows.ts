// Splits CSV into rows with Papa Parse, keeping each row's offsets and recovering from stray quotes.

import Papa from "papaparse";

export interface CsvRow {
  cells: string[];
  start: number;
  end: number;
  /** Set if the row's quotes don't pair up, so that they are kept as characters of its cells. */
  hasStrayQuote?: true;
}

/**
 * After a stray quote, the parser swallows everything up to the next quote that fits. That range is parsed
 * again at most this many times, and then line by line.
 */
const MAX_REPARSES = 3;

/** Calls `take` for each row, until it returns `false`. An unpaired quote affects only its own line. */
export function eachRow(written: string, separator: string, take: (row: CsvRow) => unknown): void {
  const csv = normalised(written, separator);
  // The parser's fast mode is off, because it holds all lines in memory at once.
  const options = { delimiter: separator, newline: "\n", fastMode: false } as const;
  let continues = true;

  function parse(from: number, to: number, depth: number): void {
    let start = from;
    Papa.parse<string[]>(csv.slice(from, to), {
      ...options,
      step({ data: cells, errors, meta }, parser) {
        const end = from + meta.cursor;
        if (errors.length === 0) continues = take({ cells, start, end }) !== false;
        else {
          // After an error, the row's first line is taken by itself, and the rest is parsed again.
          do start = takeLine(start);
          while (continues && depth === MAX_REPARSES && start < end);
          if (continues && start < end) parse(start, end, depth + 1);
        }
        start = end;
        if (!continues) parser.abort();
      },
    });
  }

  /** Parses one line as a row, and returns where the next line starts. */
  function takeLine(start: number): number {
    const end = csv.indexOf("\n", start) + 1 || csv.length;
    const line = csv.slice(start, end);
    const { data, errors } = Papa.parse<string[]>(line, options);
    const hasStrayQuote = errors.length > 0 || undefined;
    const cells = hasStrayQuote ? line.replace(/\n$/, "").split(separator) : (data[0] ?? []);
    continues = take({ cells, start, end, hasStrayQuote }) !== false;
    return end;
  }
  parse(0, csv.length, 0);
}

/**
 * Prepares CSV for the parser without changing any row's offsets. Lone carriage returns become line feeds,
 * and spaces or a byte order mark before an opening quote move inside the quotes.
 */
function normalised(written: string, separator: string): string {
  const csv = written.replace(/\r(?!\n)/g, "\n").replace(/^\ufeff/, " ");
  if (!csv.includes(`${separator} "`) && !csv.startsWith(' "')) return csv;
  return csv.replace(new RegExp(`(?<=^|[${separator}\\n])( *)"([^"]*(?:""[^"]*)*")`, "g"), '"$1$2');
}

/** Returns up to `most` rows with their cells trimmed, skipping empty rows and ruled lines. */
export function firstRows(csv: string, separator: string, most: number): string[][] {
  const rows: string[][] = [];
  eachRow(csv, separator, ({ cells }) => {
    if (cells.some((cell) => cell.trim() !== "") && !isRuled(cells))
      rows.push(cells.map((cell) => cell.trim()));
    return rows.length < most;
  });
  return rows;
}

/** Whether a row is only the dashes of a ruled line. */
export function isRuled(cells: string[]): boolean {
  return cells.every((cell) => /^[-+=:\s]*$/.test(cell)) && cells.some((cell) => /---|===/.test(cell));
}
