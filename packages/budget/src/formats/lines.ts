// Text that is no data: a log, source code or prose. For jq it is the array of its lines.
import { type DrawMap, inTurn, type Sketch, type WriteCall } from "../map/drawing.js";
import { LinesMap } from "../map/lines-map.js";
import { styleOf } from "../map/style.js";
import { canQuery } from "../query/worker-module.js";
import { linesOf } from "../text/lines.js";

/** A text with longer pages is no document to be read, but perhaps a log with a stray form feed. */
const MAX_PAGE_LENGTH = 20_000;

export interface Beside {
  pageCount: number;
  /** Whether the text is a document with tables in it, whose rows would pass for the lines of a log. */
  isDocument: boolean;
  /** Lines on the text's pages and parts. */
  lines: string[];
  /** The map of the data that is `.`, if the text has such. */
  ofData?: DrawMap;
}

export function sketchOfLines(
  text: string,
  call: WriteCall,
  { pageCount, isDocument, lines: beside, ofData }: Beside,
): Sketch {
  const lines = linesOf(text);
  const style = styleOf(lines);
  if (isDocument || style === "prose" || (pageCount > 1 && text.length / pageCount < MAX_PAGE_LENGTH)) {
    if (!ofData && beside.length === 0) return {};
    return { fills: true, map: (maxLength) => [...beside, ...(ofData?.(maxLength - 100) ?? [])] };
  }
  const linesMap = new LinesMap(lines, style === "records");
  const finder = canQuery ? "grep" : "search";
  const head = [
    `Map of the whole result: ${linesMap.summary}.${ofData || !canQuery ? "" : " For jq, . is the array of its lines."}`,
    `Ask with ${finder} or lines, as in ${call(linesMap.word ? { [finder]: linesMap.word } : { lines: "-20" })}`,
    ...beside,
  ];
  return {
    map: (maxLength) =>
      inTurn(maxLength, [() => head, (room) => linesMap.lines(ofData ? room / 2 : room), ofData]),
    fills: style !== "records",
    start: style === "records" ? "lines" : undefined,
  };
}
