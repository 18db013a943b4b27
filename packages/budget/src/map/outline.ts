// How a result that doesn't fit is shown: with a short start and a map of the whole, or with as much as there is room for.
import { findData, MAX_DATA_LENGTH, type ResultText } from "../data/data.js";
import { canQuery } from "../query/pool.js";
import { lineCounter, linesOf } from "../text/lines.js";
import { pagesOf } from "../text/stretch.js";
import { sheetsOn, wordsAfter } from "./beside-data.js";
import { dataOutline } from "./data-outline.js";
import { inTurn, type Outline, type WriteCall } from "./drawing.js";
import { LinesMap } from "./lines-map.js";
import { endOfLines, START_LENGTH } from "./start.js";
import { styleOf } from "./style.js";

/** A text with longer pages is no document to be read, but perhaps a log with a stray form feed. */
const MAX_PAGE_LENGTH = 20_000;

export function outlineOf(result: ResultText, call: WriteCall): Outline {
  const { text } = result;
  const { data, remarks } = findData(result);
  if (text.length > MAX_DATA_LENGTH) return { map: () => remarks, fills: true };
  const pages = pagesOf(text);
  const paging = pages.length > 1 ? [`It has ${pages.length} pages. For one, call ${call({ page: 2 })}`] : [];
  const sheets = data?.values.length === 0 && pages.length > 1 ? sheetsOn(result, pages, data) : undefined;
  if (data && sheets) return dataOutline(text, data, call, [...paging, ...sheets]);
  if (data && data.size * 2 >= text.length)
    return dataOutline(text, data, call, [...paging, ...wordsAfter(text, data)]);

  const lines = linesOf(text);
  const style = styleOf(lines);
  const ofData =
    data &&
    dataOutline(text, data, call, [], `It has data from line ${lineCounter(text)(data.start)} on.`).map;
  if (style === "prose" || (pages.length > 1 && text.length / pages.length < MAX_PAGE_LENGTH)) {
    const hasMap = ofData || paging.length + remarks.length > 0;
    return hasMap
      ? { fills: true, map: (maxLength) => [...remarks, ...paging, ...(ofData?.(maxLength - 100) ?? [])] }
      : {};
  }
  const linesMap = new LinesMap(lines, style === "records");
  const finder = canQuery ? "grep" : "search";
  const head = [
    `Map of the whole result: ${linesMap.summary}.${data || !canQuery ? "" : " For jq, . is the array of its lines."}`,
    `Ask with ${finder} or lines, as in ${call(linesMap.word ? { [finder]: linesMap.word } : { lines: "-20" })}`,
    ...paging,
    ...remarks,
  ];
  return {
    map: (maxLength) =>
      inTurn(maxLength, [() => head, (room) => linesMap.lines(ofData ? room / 2 : room), ofData]),
    fills: style !== "records",
    endOfStart: style === "records" ? (limit) => endOfLines(text, START_LENGTH, limit) : undefined,
  };
}
