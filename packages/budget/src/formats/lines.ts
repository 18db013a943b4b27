// Decides how to show a cut text that is neither data nor outlined by a structure. A log (the style
// "records") gets a short start and a map, which is a summary of its lines. Other text fills the budget. For
// jq, such a text is the array of its lines.

import { LinesMap } from "../map/lines-map.js";
import { type PreviewSpec, type RenderMap, renderSections, type WriteCall } from "../map/render.js";
import { styleOf } from "../map/style.js";
import { hasWorkers } from "../query/worker-module.js";
import { linesOf } from "../text/lines.js";

/**
 * A text whose pages average more characters than this is not a document, but perhaps a log with a stray form
 * feed.
 */
const MAX_PAGE_LENGTH = 20_000;

export interface LinesPreviewInput {
  pageCount: number;
  /**
   * Whether the text is a document that contains tables, whose rows could be mistaken for the lines of a log.
   */
  isDocument: boolean;
  /** Extra lines for the map, about the text's pages, lists and tables. */
  lines: string[];
  /** The map of the data that is `.` in jq, if the text has any. */
  ofData?: RenderMap;
}

export function previewOfLines(
  text: string,
  call: WriteCall,
  { pageCount, isDocument, lines: extraLines, ofData }: LinesPreviewInput,
): PreviewSpec {
  const lines = linesOf(text);
  const style = styleOf(lines);
  if (isDocument || style === "prose" || (pageCount > 1 && text.length / pageCount < MAX_PAGE_LENGTH)) {
    // An empty preview means that the text fills the budget, with no map.
    if (!ofData && extraLines.length === 0) return {};
    return { fillsBudget: true, map: (maxLength) => [...extraLines, ...(ofData?.(maxLength - 100) ?? [])] };
  }
  const linesMap = new LinesMap(lines, style === "records");
  const finder = hasWorkers ? "grep" : "search";
  const head = [
    `Map of the whole result: ${linesMap.summary}.${ofData || !hasWorkers ? "" : " For jq, . is the array of its lines."}`,
    `Ask with ${finder} or lines, as in ${call(linesMap.word ? { [finder]: linesMap.word } : { lines: "-20" })}`,
    ...extraLines,
  ];
  return {
    map: (maxLength) =>
      renderSections(maxLength, [() => head, (room) => linesMap.lines(ofData ? room / 2 : room), ofData]),
    fillsBudget: style !== "records",
    start: style === "records" ? "lines" : undefined,
  };
}
