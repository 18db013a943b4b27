// This folder recognises the format of a result's text, with one file for each format. This file finds the
// text's parts (its lists, tables and other values), and chooses the part that is `.` in a jq query. The map
// of a cut result and `read_result` both use it, so they never disagree about what `.` is.
import { lineCounter } from "../text/lines.js";
import { indexAt, type OffsetRange, pagesOf, sizeOf, without } from "../text/range.js";
import { findAlignedTables } from "./aligned-table.js";
import { type CountedLines, countLine, remarkOnLines } from "./counted-lines.js";
import { findCsv } from "./csv.js";
import { findDiff } from "./diff.js";
import { findJson, findJsonAmongWords } from "./json.js";
import { findJsonLines } from "./json-lines.js";
import { findMarkdownTables } from "./markdown-table.js";
import type { DataFormat, DataPart, LineIndexedText, ResultText } from "./part.js";
import { findPython } from "./python.js";
import { findRecords } from "./records.js";
import { findYaml } from "./yaml.js";

/**
 * Each format is tried on the text that the earlier ones have left. A table's cell may hold JSON, so short
 * JSON comes after the tables.
 */
const FORMATS: DataFormat[] = [
  findJson,
  findJsonLines,
  // The next five formats accept a text only if all of it parses, so they come before the formats that could
  // take a piece out of it.
  findDiff,
  findPython,
  findYaml,
  findRecords,
  findAlignedTables,
  findCsv,
  findMarkdownTables,
  findJsonAmongWords,
];
export const JSON_FORMATS: DataFormat[] = [findJson, findJsonLines];

/** A block with more pages than this is not a workbook, and is not split into pages. */
const MAX_PAGES = 1000;
const MAX_REMARKS = 3;

export interface DataContents {
  /** The parts, in the order of the text. */
  parts: DataPart[];
  /** The part that is `.`. Without one, `.` is the array of the text's lines. */
  main?: DataPart;
  /** Explanations of why text that looks like data was not read as a part. */
  remarks: string[];
}

export async function contentsOf(
  { text, blocks }: ResultText,
  within: OffsetRange = { start: 0, end: text.length },
  formats = FORMATS,
): Promise<DataContents> {
  const source = { text, lineAt: lineCounter(text) };
  const sections = sectionsOf(text, blocks, within);
  const remarks = new Set<string>();
  let [parts, rest]: [DataPart[], OffsetRange[]] = [[], sections];
  for (const find of formats) {
    const found = await find(source, rest);
    for (const remark of found.remarks ?? []) remarks.add(remark);
    parts = parts.concat(found.parts);
    // The text between a part's JSON values stays available to the later formats.
    const taken = found.parts.flatMap((part): OffsetRange[] =>
      part.values.length > 0 ? part.values : [part],
    );
    rest = without(rest, taken);
  }
  parts.sort((a, b) => a.start - b.start);
  remarkOnUnparsedRecords(source, parts, rest);
  return { parts, main: mainOf(parts, sections), remarks: [...remarks].slice(0, MAX_REMARKS) };
}

/**
 * Adds a remark (a warning to the model) to each part that has lines before or after it which look like its
 * records but are in no part.
 */
function remarkOnUnparsedRecords(source: LineIndexedText, parts: DataPart[], rest: OffsetRange[]): void {
  const unparsed = new Map<DataPart, CountedLines>();
  for (const { start, end } of parts.length > 0 ? rest : []) {
    const before = indexAt(parts, start);
    // Lines between a part's JSON values are skipped, since they have a remark already.
    const beside = parts
      .slice(Math.max(before, 0), before + 2)
      .filter((part) => start < part.start || start >= part.end);
    for (const { index, 0: line } of source.text.slice(start, end).matchAll(/[^\r\n][^\r\n]*/g)) {
      const place = { start: start + index, end: start + index + line.length };
      for (const part of beside) if (part.isLikeRecord(line)) countLine(unparsed, part, place);
    }
  }
  const what = "Lines beside the data that look like its records, and are not in .";
  for (const [{ remarks }, lines] of unparsed) remarks.push({ text: remarkOnLines(source, what, lines) });
}

/**
 * Chooses the largest part as `.`, unless its block or page is mostly other text, such as a manual or a log.
 */
function mainOf(parts: DataPart[], sections: OffsetRange[]): DataPart | undefined {
  const [largest] = parts.toSorted((a, b) => b.size - a.size);
  const section = largest && sections[indexAt(sections, largest.start)];
  if (!section) return undefined;
  const beside = parts.filter(({ start, end }) => start < section.end && end > section.start);
  return sizeOfParts(beside) * 2 >= sizeOf(section) ? largest : undefined;
}

export function sizeOfParts(parts: DataPart[]): number {
  return parts.reduce((sum, { size }) => sum + size, 0);
}

/** Splits the blocks into their pages, and clips them to `within`. */
function sectionsOf(text: string, blocks: OffsetRange[], within: OffsetRange): OffsetRange[] {
  const sections: OffsetRange[] = [];
  for (let index = Math.max(indexAt(blocks, within.start), 0); index < blocks.length; index++) {
    const block = blocks[index] as OffsetRange;
    const [start, end] = [Math.max(block.start, within.start), Math.min(block.end, within.end)];
    if (block.start >= within.end) break;
    const pages = pagesOf(text.slice(start, end));
    if (pages.length > MAX_PAGES) sections.push({ start, end });
    else for (const page of pages) sections.push({ start: start + page.start, end: start + page.end });
  }
  return sections;
}
