// All that is found in a result's text: its data, or else its structure, and any text inside it that is read by itself.
import { isLog, sampleOfLines, styleOf } from "../map/style.js";
import { largestOf, pagesOf, type Stretch, sizeOf } from "../text/stretch.js";
import { findHtml, startOfHtml } from "./html.js";
import { findIndentedTree } from "./indented-tree.js";
import { type Contents, contentsOf, sizeOfParts } from "./index.js";
import { findMarkdown } from "./markdown.js";
import { findPageSnapshot } from "./page-snapshot.js";
import type { ResultText } from "./part.js";
import { findSourceCode } from "./source-code.js";
import type { Structure, StructureFormat } from "./structure.js";
import { findXml } from "./xml.js";

const MAX_WORDS_BESIDE = 2000;

export interface Examined extends Contents {
  text: string;
  /** `"data"` if it is mostly its parts, and `"document"` if those are tables among words that are to be read too. */
  kind: "data" | "document" | "other";
  structure?: Structure;
  /** The text that has an id of its own: a page's visible text, or with `path` the string that JSON only wraps. */
  inner?: { text: string; path?: string; examined(): Promise<Examined> };
}

export async function examine(result: ResultText): Promise<Examined> {
  const { text } = result;
  const contents = await contentsOf(result);
  const kind = kindOf(text, contents);
  const structure = contents.main?.structure ?? (await structureOf(result, kind, contents));
  const inside = structure?.readable ?? (kind === "data" ? contents.main?.longString?.() : undefined);
  let examined: Promise<Examined> | undefined;
  const inner = inside && {
    ...inside,
    examined(): Promise<Examined> {
      examined ??= examine({ text: inside.text, blocks: [{ start: 0, end: inside.text.length }] });
      return examined;
    },
  };
  return { ...contents, text, kind, structure, inner };
}

function kindOf(text: string, { parts, main }: Contents): Examined["kind"] {
  const share = sizeOfParts(parts) / text.length;
  if (!main || share < 0.5) return "other";
  const hasWords = share < 0.9 && text.length * (1 - share) > MAX_WORDS_BESIDE;
  return hasWords && main.values.length === 0 && pagesOf(text).length === 1 ? "document" : "data";
}

/** The block whose structure is the result's: one that is most of it, or else all of them as one. */
export function blockOf({ text, blocks }: ResultText): Stretch {
  const largest = largestOf(blocks);
  return largest && sizeOf(largest) * 2 > text.length ? largest : { start: 0, end: text.length };
}

async function structureOf(
  result: ResultText,
  kind: Examined["kind"],
  { main }: Contents,
): Promise<Structure | undefined> {
  const [text, block] = [result.text, blockOf(result)];
  // A reader finds its way in a document with pages by their numbers, so that gets no outline.
  if (text.includes("\f")) return undefined;
  // A page may be mostly the JSON in one of its scripts.
  if (kind === "data")
    return (startOfHtml(text, block, true) ?? Infinity) < (main?.start ?? 0)
      ? findHtml(text, block)
      : undefined;
  const sample = sampleOfLines(text);
  const formats: StructureFormat[] = [findHtml, findXml, findPageSnapshot];
  // A log may have indented lines and quote any of these, and its own map shows more of it.
  if (!isLog(sample))
    formats.push(findSourceCode, findMarkdown, ...(styleOf(sample) === "prose" ? [] : [findIndentedTree]));
  for (const find of formats) {
    const structure = await find(text, block);
    if (structure) return structure;
  }
  return undefined;
}
