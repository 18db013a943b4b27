// What a result's text holds, and so what `.` is in a query. The map and `read_result` both ask here.
import { lineCounter } from "../text/lines.js";
import { indexAt, pagesOf, type Stretch, sizeOf, without } from "../text/stretch.js";
import { findAlignedTables } from "./aligned-table.js";
import { type CountedLines, countLine, remarkOnLines } from "./counted-lines.js";
import { findCsv } from "./csv.js";
import { findDiff } from "./diff.js";
import { findJson, findJsonAmongWords } from "./json.js";
import { findJsonLines } from "./json-lines.js";
import { findMarkdownTables } from "./markdown-table.js";
import type { Format, LinedText, Part, ResultText } from "./part.js";
import { findPython } from "./python.js";
import { findRecords } from "./records.js";
import { findYaml } from "./yaml.js";

/** Each format is tried on what those before it have left. A cell may hold JSON, so short JSON comes after the tables. */
const FORMATS: Format[] = [
  findJson,
  findJsonLines,
  // The next five formats take a text only if all of it parses, so they come before any that could take a piece out of it.
  findDiff,
  findPython,
  findYaml,
  findRecords,
  findAlignedTables,
  findCsv,
  findMarkdownTables,
  findJsonAmongWords,
];
export const JSON_FORMATS: Format[] = [findJson, findJsonLines];

/** A block with more pages is no workbook, and is looked at as one. */
const MAX_PAGES = 1000;
const MAX_REMARKS = 3;

export interface Contents {
  /** In the order of the text. */
  parts: Part[];
  /** The part that is `.`. Without one, `.` is the text's lines. */
  main?: Part;
  /** Why something that looks like data is no part. */
  remarks: string[];
}

export async function contentsOf(
  { text, blocks }: ResultText,
  within: Stretch = { start: 0, end: text.length },
  formats = FORMATS,
): Promise<Contents> {
  const source = { text, lineAt: lineCounter(text) };
  const sections = sectionsOf(text, blocks, within);
  const remarks = new Set<string>();
  let [parts, rest]: [Part[], Stretch[]] = [[], sections];
  for (const find of formats) {
    const found = await find(source, rest);
    for (const remark of found.remarks ?? []) remarks.add(remark);
    parts = parts.concat(found.parts);
    const taken = found.parts.flatMap((part): Stretch[] => (part.values.length > 0 ? part.values : [part]));
    rest = without(rest, taken);
  }
  parts.sort((a, b) => a.start - b.start);
  remarkOnStrays(source, parts, rest);
  return { parts, main: mainOf(parts, sections), remarks: [...remarks].slice(0, MAX_REMARKS) };
}

/** Tells each part of the lines before and after it that are in no part, and yet look like its records. */
function remarkOnStrays(source: LinedText, parts: Part[], rest: Stretch[]): void {
  const strays = new Map<Part, CountedLines>();
  for (const { start, end } of parts.length > 0 ? rest : []) {
    const before = indexAt(parts, start);
    // The lines among JSON values have a remark already.
    const beside = parts
      .slice(Math.max(before, 0), before + 2)
      .filter((part) => start < part.start || start >= part.end);
    for (const { index, 0: line } of source.text.slice(start, end).matchAll(/[^\r\n][^\r\n]*/g)) {
      const place = { start: start + index, end: start + index + line.length };
      for (const part of beside) if (part.isLikeRecord(line)) countLine(strays, part, place);
    }
  }
  const what = "Lines beside the data that look like its records, and are not in .";
  for (const [{ remarks }, lines] of strays) remarks.push({ text: remarkOnLines(source, what, lines) });
}

/** The largest part, unless it stands in a block that is mostly other text, such as a manual or a log. */
function mainOf(parts: Part[], sections: Stretch[]): Part | undefined {
  const [largest] = parts.toSorted((a, b) => b.size - a.size);
  const section = largest && sections[indexAt(sections, largest.start)];
  if (!section) return undefined;
  const beside = parts.filter(({ start, end }) => start < section.end && end > section.start);
  return sizeOfParts(beside) * 2 >= sizeOf(section) ? largest : undefined;
}

export function sizeOfParts(parts: Part[]): number {
  return parts.reduce((sum, { size }) => sum + size, 0);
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
