// Analyses a result's text: finds its data, or else its structure (headings, declarations or nodes), and any
// text inside it that is better read by itself. Maps and section names are made from this analysis.
import { isLog, sampleOfLines, styleOf } from "../map/style.js";
import { largestOf, type OffsetRange, pagesOf, sizeOf } from "../text/range.js";
import { findHtml, startOfHtml } from "./html.js";
import { findIndentedTree } from "./indented-tree.js";
import { contentsOf, type DataContents, sizeOfParts } from "./index.js";
import { findMarkdown } from "./markdown.js";
import { findPageSnapshot } from "./page-snapshot.js";
import type { ResultText } from "./part.js";
import { findSourceCode } from "./source-code.js";
import type { StructureFormat, TextStructure } from "./structure.js";
import { findXml } from "./xml.js";

/** A text with more characters than this outside its tables may count as a document. */
const MAX_WORDS_BESIDE = 2000;

export interface TextAnalysis extends DataContents {
  text: string;
  /**
   * `"data"` if the text is mostly parts (lists, tables or other values), `"document"` if those are tables
   * amid text that should be read too, and `"other"` if it is mostly not parts.
   */
  kind: "data" | "document" | "other";
  structure?: TextStructure;
  /**
   * The inner text, which gets its own id: the visible text of HTML, XML with a line for each element, or the
   * long string at `path` that JSON only wraps.
   */
  inner?: { text: string; path?: string; examined(): Promise<TextAnalysis> };
}

export async function examine(result: ResultText): Promise<TextAnalysis> {
  const { text } = result;
  const contents = await contentsOf(result);
  const kind = kindOf(text, contents);
  const structure = contents.main?.structure ?? (await structureOf(result, kind, contents));
  const inside = structure?.readable ?? (kind === "data" ? contents.main?.longString?.() : undefined);
  let examined: Promise<TextAnalysis> | undefined;
  const inner = inside && {
    ...inside,
    examined(): Promise<TextAnalysis> {
      examined ??= examine({ text: inside.text, blocks: [{ start: 0, end: inside.text.length }] });
      return examined;
    },
  };
  return { ...contents, text, kind, structure, inner };
}

function kindOf(text: string, { parts, main }: DataContents): TextAnalysis["kind"] {
  const share = sizeOfParts(parts) / text.length;
  if (!main || share < 0.5) return "other";
  const hasWords = share < 0.9 && text.length * (1 - share) > MAX_WORDS_BESIDE;
  // The main part has no `values` unless it is JSON. A text with several pages of tables is a workbook.
  return hasWords && main.values.length === 0 && pagesOf(text).length === 1 ? "document" : "data";
}

/**
 * The range in which to look for a structure: the block that is over half of the text, or else the whole
 * text.
 */
export function mainBlockOf({ text, blocks }: ResultText): OffsetRange {
  const largest = largestOf(blocks);
  return largest && sizeOf(largest) * 2 > text.length ? largest : { start: 0, end: text.length };
}

async function structureOf(
  result: ResultText,
  kind: TextAnalysis["kind"],
  { main }: DataContents,
): Promise<TextStructure | undefined> {
  const [text, block] = [result.text, mainBlockOf(result)];
  // A document with pages is navigated by page number, so it gets no outline.
  if (text.includes("\f")) return undefined;
  // Data has no structure, except an HTML page that consists mostly of the JSON in one of its scripts.
  if (kind === "data")
    return (startOfHtml(text, block, true) ?? Infinity) < (main?.start ?? 0)
      ? findHtml(text, block)
      : undefined;
  const sample = sampleOfLines(text);
  const formats: StructureFormat[] = [findHtml, findXml, findPageSnapshot];
  // A log may have indented lines, and may quote code or Markdown. The map for logs shows more of it than an
  // outline would.
  if (!isLog(sample))
    formats.push(findSourceCode, findMarkdown, ...(styleOf(sample) === "prose" ? [] : [findIndentedTree]));
  for (const find of formats) {
    const structure = await find(text, block);
    if (structure) return structure;
  }
  return undefined;
}
