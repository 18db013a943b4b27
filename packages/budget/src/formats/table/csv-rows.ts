import Papa from "papaparse";

export interface CsvRow {
  cells: string[];
  start: number;
  end: number;
  /** Set if its quotes don't pair, so that they are read as characters of its cells. */
  hasStrayQuote?: true;
}

/** After a stray quote, the parser reads on to the next quote that fits. That stretch is parsed again this often at most. */
const MAX_REPARSES = 3;

/** Reads CSV row by row, until `take` returns `false`. A quote that pairs with none costs only its own line its quotes. */
export function eachRow(written: string, separator: string, take: (row: CsvRow) => unknown): void {
  const csv = normalised(written, separator);
  // The parser's fast mode holds all lines at once.
  const options = { delimiter: separator, newline: "\n", fastMode: false } as const;
  let goesOn = true;

  function parse(from: number, to: number, depth: number): void {
    let start = from;
    Papa.parse<string[]>(csv.slice(from, to), {
      ...options,
      step({ data: cells, errors, meta }, parser) {
        const end = from + meta.cursor;
        if (errors.length === 0) goesOn = take({ cells, start, end }) !== false;
        else {
          do start = takeLine(start);
          while (goesOn && depth === MAX_REPARSES && start < end);
          if (goesOn && start < end) parse(start, end, depth + 1);
        }
        start = end;
        if (!goesOn) parser.abort();
      },
    });
  }

  /** Takes one line as a row, and gives where the next starts. */
  function takeLine(start: number): number {
    const end = csv.indexOf("\n", start) + 1 || csv.length;
    const line = csv.slice(start, end);
    const { data, errors } = Papa.parse<string[]>(line, options);
    const hasStrayQuote = errors.length > 0 || undefined;
    const cells = hasStrayQuote ? line.replace(/\n$/, "").split(separator) : (data[0] ?? []);
    goesOn = take({ cells, start, end, hasStrayQuote }) !== false;
    return end;
  }
  parse(0, csv.length, 0);
}

/** The text with its offsets unchanged, but with line feeds for old line ends, and no space or mark before an opening quote. */
function normalised(written: string, separator: string): string {
  const csv = written.replace(/\r(?!\n)/g, "\n").replace(/^\ufeff/, " ");
  if (!csv.includes(`${separator} "`) && !csv.startsWith(' "')) return csv;
  return csv.replace(new RegExp(`(?<=^|[${separator}\\n])( *)"([^"]*(?:""[^"]*)*")`, "g"), '"$1$2');
}

/** The first rows that have more than empty cells or a ruled line, with each cell trimmed. */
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
