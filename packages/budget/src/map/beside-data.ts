// What a map says of the text beside the data.

import { findData, type ResultText } from "../data/data.js";
import type { Data } from "../data/found-data.js";
import { canQuery } from "../query/pool.js";
import { clip, oneLine } from "../slice.js";
import { lineCounter } from "../text/lines.js";
import { type Stretch, sizeOf } from "../text/stretch.js";

const MAX_WORDS_AFTER = 500;
const MAX_PAGES_TOLD = 12;

/** A cursor or a warning may follow the data, in words. */
export function wordsAfter(text: string, { end }: Data): string[] {
  const after = text.slice(end);
  const words = oneLine(clip(after.replace(/^\s*(?:`{3,}|~{3,})?\s*/, ""), MAX_WORDS_AFTER));
  if (words === "") return [];
  return [`After the data, from line ${lineCounter(text)(end + after.search(/\S/))}: ${words}`];
}

/** A line for each sheet of a workbook, of which `data` is the largest; `undefined` if the pages are mostly no tables. */
export function sheetsOn(result: ResultText, pages: Stretch[], data: Data): string[] | undefined {
  const { text } = result;
  let surplus = 0;
  const told = pages.slice(0, MAX_PAGES_TOLD).map((page, index) => {
    const isMapped = page.start <= data.start && data.end <= page.end;
    const found = isMapped ? data : findData(result, page).data;
    const table = found?.values.length === 0 ? found : undefined;
    surplus += table ? sizeOf(page) : -sizeOf(page);
    const above = text
      .slice(page.start, table?.start ?? Math.min(page.start + 200, page.end))
      .trim()
      .split("\n");
    const heading = `Page ${index + 1}: ${clip(above.at(table ? -1 : 0) ?? "", 100)}`;
    if (!table || isMapped) return heading;
    const rows = JSON.parse(table.json) as object[];
    return `${heading} ${rows.length} rows of ${clip(JSON.stringify(Object.keys(rows[0] ?? {})), 200)}`;
  });
  const mapped = pages.findIndex(({ end }) => data.end <= end) + 1;
  return surplus > 0
    ? [`. is page ${mapped}${canQuery ? "; give page with jq to query another" : ""}.`, ...told]
    : undefined;
}
