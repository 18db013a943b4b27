import Papa from "papaparse";

/**
 * The rows of CSV, or its first `most`, with each cell trimmed. If a cell's quotes don't pair, it would swallow the rows
 * after it; then no quote has a meaning, and `badRow` is that row, from 1.
 */
export function rowsOf(csv: string, separator: string, most = 0): { rows: string[][]; badRow?: number } {
  const text = withoutSpaceBeforeQuotes(csv.replace(/\r\n?/g, "\n"), separator);
  const options = {
    delimiter: separator,
    newline: "\n",
    preview: most,
    transform: (cell: string) => cell.trim(),
  } as const;
  const { data, errors } = Papa.parse<string[]>(text, options);
  // The start of a text may end inside a cell.
  const error = errors.find(({ code }) => most === 0 || code !== "MissingQuotes" || data.length < 3);
  if (!error) return { rows: data };
  return {
    rows: Papa.parse<string[]>(text, { ...options, fastMode: true }).data,
    badRow: (error.row ?? 0) + 1,
  };
}

/** People type a space after each comma. */
function withoutSpaceBeforeQuotes(csv: string, separator: string): string {
  if (!csv.includes(`${separator} "`)) return csv;
  return csv.replace(new RegExp(`(?<=^|[${separator}\\n]) *("[^"]*(?:""[^"]*)*")`, "g"), "$1");
}

/** Whether a row has more than empty cells, or the dashes of a ruled line. */
export function isFilled(row: string[]): boolean {
  return row.some((cell) => !/^[-+=: ]*$/.test(cell));
}
