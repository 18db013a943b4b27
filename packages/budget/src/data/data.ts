// What a result's text holds, and so what `.` is in a query. The map and `read_result` both ask here.

import { canQuery } from "../query/pool.js";
import { lineCounter } from "../text/lines.js";
import { indexAt, largestOf, pagesOf, type Stretch, sizeOf } from "../text/stretch.js";
import { type FoundJson, findJson } from "./find-json.js";
import type { Data } from "./found-data.js";
import { readTable } from "./table.js";

/** A result's text, with where each of its blocks stands that may hold data. */
export interface ResultText {
  text: string;
  blocks: Stretch[];
}

/** A longer text is not parsed. */
export const MAX_DATA_LENGTH = 2 ** 26;

/** Among blocks of JSON, one that is this share of them all is the data, and the others are words beside it. */
const DOMINANT = 0.9;
/** JSON that is less than this share of a text gives way to a table beside it. */
const MIN_JSON_SHARE = 0.1;
/** A block or a page that is less than this share of a text is not tried as a table. */
const MIN_TABLE_SHARE = 0.02;
/** A block with more pages is no workbook, and is looked at as one. */
const MAX_PAGES = 1000;
const MAX_REMARKS = 12;

/** The data in a text or in a part of it. If there is none, `remarks` may say why. With `needsJson`, a text that has no JSON is not tried as a table. */
export function findData(
  { text, blocks }: ResultText,
  within: Stretch = { start: 0, end: text.length },
  needsJson = false,
): { data?: Data; remarks: string[] } {
  if (sizeOf(within) > MAX_DATA_LENGTH)
    return {
      remarks: [
        `It is over ${MAX_DATA_LENGTH} characters, too long for jq. ${canQuery ? "grep, " : ""}search and lines work.`,
      ],
    };
  const sections = sectionsOf(text, blocks, within);
  const reading = { text, lineAt: lineCounter(text) };
  const found = sections.map((section) => findJson(reading, section));
  const remarks = [...new Set(found.flatMap((each) => each.remarks))].slice(0, MAX_REMARKS);
  const json = jsonData(found, remarks);
  if (json && json.size > sizeOf(within) * MIN_JSON_SHARE) return { data: json, remarks: [] };
  if (!json && needsJson) return { remarks };

  const others = sections.filter(
    (section, index) =>
      found[index]?.values.length === 0 && sizeOf(section) >= sizeOf(within) * MIN_TABLE_SHARE,
  );
  // A server may give each row a block of its own.
  for (const section of others.length > 0 ? others.sort((a, b) => sizeOf(b) - sizeOf(a)) : [within]) {
    const table = readTable(text, section);
    if (table) return { data: table, remarks: [] };
  }
  return json ? { data: json, remarks: [] } : { remarks };
}

/** The blocks, parted further into their pages. */
function sectionsOf(text: string, blocks: Stretch[], within: Stretch): Stretch[] {
  const sections: Stretch[] = [];
  for (let index = Math.max(indexAt(blocks, within.start), 0); index < blocks.length; index++) {
    const block = blocks[index] as Stretch;
    const [start, end] = [Math.max(block.start, within.start), Math.min(block.end, within.end)];
    if (block.start >= within.end) break;
    const pages = pagesOf(text.slice(start, end));
    if (pages.length > MAX_PAGES) sections.push({ start, end });
    else for (const page of pages) sections.push({ start: start + page.start, end: start + page.end });
  }
  return sections;
}

function jsonData(found: FoundJson[], remarks: string[]): Data | undefined {
  const all = found.flatMap(({ values }) => values);
  const isSequence = found.some((each) => each.isSequence);
  const largest = largestOf(all);
  if (!largest) return undefined;
  const size = all.reduce((sum, each) => sum + sizeOf(each), 0);
  const isDominant = !isSequence && sizeOf(largest) >= size * DOMINANT;
  const values = (isDominant ? [largest] : all).map(({ start, end }) => ({ start, end }));
  if (isDominant) return { ...largest, subject: "its JSON", values, size: sizeOf(largest), remarks };
  return {
    start: values[0]?.start ?? 0,
    end: values.at(-1)?.end ?? 0,
    subject: isSequence ? "the array of its JSON lines" : "the array of its blocks of JSON",
    json: `[${all.map(({ json }) => json).join(",")}]`,
    value: all.map(({ value }) => value),
    values,
    size,
    remarks,
  };
}
