// Recognises an HTML page or mail, and extracts its headings and the text that a browser would show. That
// visible text has Markdown's marks for headings and lists, and omits scripts, styles, hidden elements and
// link addresses.

import { occurrences } from "../text/counts.js";
import type { SearchableText } from "../text/forms.js";
import { lineCounter } from "../text/lines.js";
import { type OffsetRange, sizeOf } from "../text/range.js";
import { MAX_TAG_DEPTH, NestingStack, type OutlineItem, type StructureFormat, titleOf } from "./structure.js";

/** HTML must start within this many characters of its block's start. */
const MAX_LEAD = 2000;
const MIN_ELEMENTS = 10;
const PAGE = /^[ \t\ufeff]*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html)[\s>]/im;
const FRAGMENT =
  /^[ \t\ufeff]*<(?:head|body|meta|style|div|table|section|article|main|header|nav|p|h[1-6]|[ou]l)[\s>]/im;
const nameSet = (list: string): Set<string> => new Set(list.split(" "));
const INVISIBLE = nameSet("script style template noscript svg iframe");
const BLOCKS = nameSet(
  "address article aside blockquote br caption dd details div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 " +
    "header hr legend li main nav ol option p pre section summary table title tr ul",
);

/**
 * The marks that go before and after an element's text. Without them, 10 to the power of 6 would read as 106,
 * and a struck-out price as the current price.
 */
const MARKS = new Map([
  ["sup", ["^", ""]],
  ...["del", "s", "strike"].map((name): [string, string[]] => [name, ["~~", "~~"]]),
]);

/**
 * Finds where HTML starts in a block, after any introductory text. With `onlyPages`, a fragment without a
 * doctype or `<html>` doesn't count.
 */
export function startOfHtml(
  text: string,
  { start, end }: OffsetRange,
  onlyPages = false,
): number | undefined {
  const head = text.slice(start, Math.min(start + MAX_LEAD, end));
  const page = head.search(PAGE);
  const lead = page >= 0 || onlyPages || head.includes("<?xml") ? page : head.search(FRAGMENT);
  // One tag may come before a fragment, to mark it as untrusted. After more tags, the fragment belongs to
  // some other XML.
  return lead >= 0 && (page >= 0 || occurrences(head.slice(0, lead), "<") < 2) ? start + lead : undefined;
}

export const findHtml: StructureFormat = async (text, block) => {
  const page = await readHtml(text, block);
  if (!page) return undefined;
  const { start, outlineItems, sections, visible } = page;
  const lineAt = lineCounter(visible.text);
  // Each title also gets the heading's line number in the visible text.
  for (const [index, item] of outlineItems.entries())
    item.title += ` [text ${lineAt(sections[index]?.start ?? 0)}]`;
  const readable = { text: visible.text, sections };
  return { start, end: block.end, notation: "HTML", noun: "headings", outlineItems, readable };
};

interface ParsedHtml {
  start: number;
  outlineItems: OutlineItem[];
  /** The range of the visible text that belongs to each heading. */
  sections: OffsetRange[];
  visible: SearchableText;
}

/**
 * Parses a block as HTML, or returns `undefined` if it is not HTML. Offsets in the visible text can be
 * translated to offsets in the HTML only if `withOffsets` is set.
 */
export async function readHtml(
  text: string,
  block: OffsetRange,
  withOffsets = false,
): Promise<ParsedHtml | undefined> {
  const start = startOfHtml(text, block);
  if (start === undefined) return undefined;
  const { Parser } = await import("htmlparser2");
  const visible = new VisibleText(withOffsets);
  const [outlineItems, sections]: [OutlineItem[], OffsetRange[]] = [[], []];
  const [htmlNesting, textNesting] = [new NestingStack(), new NestingStack<OffsetRange>()];
  /** The open heading. `start` is its offset in the HTML, and `from` that in the visible text. */
  let heading: { depth: number; level: number; start: number; words: string; from?: number } | undefined;
  // `outside` counts the characters outside any element. `invisibleFrom` and `preFrom` are the depths of the
  // outermost open element that is invisible, or is a `<pre>`.
  let [depth, elements, outside, markdownHeadings, invisibleFrom, preFrom] = [0, 0, 0, 0, Infinity, Infinity];
  let isTooDeep = false;
  /** The open tables. The first entry takes the cells that are outside any table. */
  const grids = [new HtmlTableGrid()];

  function endHeading({ level, start, words, from }: NonNullable<typeof heading>): void {
    if (from === undefined) return;
    // A heading often ends with a link to itself, whose text is only a sign such as ¶.
    const title = `${"#".repeat(level) || "title:"} ${titleOf(words).replace(/[¶§]$/, "")}`;
    // The `<title>` names the whole page, so no heading nests under it.
    const rank = level || Infinity;
    outlineItems.push(htmlNesting.open(rank, { start, end: block.end, level, title }));
    sections.push(textNesting.open(rank, { start: from, end: Infinity }));
  }

  const parser = new Parser({
    onopentag(name, { hidden, style = "", colspan, rowspan }) {
      elements++;
      isTooDeep ||= ++depth > MAX_TAG_DEPTH;
      if (isTooDeep) parser.pause();
      const isHidden = (hidden !== undefined && hidden !== "until-found") || /display:\s*none/i.test(style);
      if (INVISIBLE.has(name) || isHidden) invisibleFrom = Math.min(invisibleFrom, depth);
      const mark = depth < invisibleFrom && MARKS.get(name)?.[0];
      if (mark) visible.addVerbatim(mark);
      if (name === "table") grids.push(new HtmlTableGrid());
      else if (name === "tr") grids.at(-1)?.nextRow();
      if (depth >= invisibleFrom || depth > preFrom)
        return name === "br" && depth < invisibleFrom ? visible.addVerbatim("\n") : undefined;
      if (heading) return name === "br" || BLOCKS.has(name) ? visible.space() : undefined;
      const level = name === "title" ? 0 : /^h[1-6]$/.test(name) ? Number(name[1]) : undefined;
      if (level !== undefined) {
        heading = { depth, level, start: start + parser.startIndex, words: "" };
        visible.breakLine(2, level > 0 ? `${"#".repeat(level)} ` : "");
      } else if (name === "pre") {
        preFrom = depth;
        visible.breakLine(1);
        // Four backticks, since the text may contain a fence of three.
        visible.addVerbatim("````\n");
      } else if (name === "td" || name === "th") {
        // An empty or spanned cell gets its bar too, or the cells after it would appear in the wrong columns.
        for (let bars = grids.at(-1)?.place(colspan, rowspan) ?? 0; bars > 0; bars--) visible.bar();
      } else if (BLOCKS.has(name)) visible.breakLine(1, name === "li" ? "- " : undefined);
    },
    ontext(chunk) {
      if (depth === 0) outside += chunk.length;
      if (depth >= invisibleFrom) return;
      if (depth >= preFrom) return visible.addVerbatim(chunk, start + parser.startIndex);
      if (chunk.includes("\n#")) markdownHeadings += chunk.match(/\n#{1,6} /g)?.length ?? 0;
      const before = visible.length;
      visible.add(chunk, start + parser.startIndex);
      if (!heading) return;
      heading.words += chunk;
      if (visible.length > before) heading.from ??= visible.lineStart;
    },
    onclosetag(name) {
      if (name === "table") grids.pop();
      const mark = depth < invisibleFrom && MARKS.get(name)?.[1];
      if (mark) visible.addVerbatim(mark);
      if (depth === heading?.depth) {
        endHeading(heading);
        heading = undefined;
        visible.breakLine(2, "");
      } else if (depth === preFrom) {
        preFrom = Infinity;
        visible.addVerbatim("\n````");
        visible.breakLine(1);
      } else if (depth < Math.min(invisibleFrom, preFrom) && !heading && BLOCKS.has(name))
        visible.breakLine(1, name === "li" ? "" : undefined);
      if (depth-- === invisibleFrom) invisibleFrom = Infinity;
    },
  });
  parser.end(text.slice(start, block.end));
  // Markdown and source code may contain some HTML, so the text must be mostly HTML to count.
  const size = sizeOf({ start, end: block.end });
  if (
    isTooDeep ||
    elements < MIN_ELEMENTS ||
    outside > size * 0.2 ||
    markdownHeadings > Math.max(outlineItems.length, 2)
  )
    return undefined;
  for (const section of sections) section.end = Math.min(section.end, visible.length);
  return { start, outlineItems, sections, visible: visible.toSearchable() };
}

/** Cell spans are clamped to this column, so that a few tags can't produce a huge number of bars. */
const MAX_SPANNED_COLUMN = 50;

/**
 * Tracks which column each cell of a table is in:
 * https://html.spec.whatwg.org/multipage/tables.html#forming-a-table
 */
class HtmlTableGrid {
  /** For each column, the first row that no cell above spans into. */
  readonly #freeFrom: number[] = [];
  #row = 0;
  #column = 0;
  #next = 0;

  nextRow(): void {
    [this.#row, this.#column, this.#next] = [this.#row + 1, 0, 0];
  }

  /**
   * Places the row's next cell. Returns how many columns it is to the right of the previous cell, or of the
   * row's start.
   */
  place(colspan = "", rowspan = ""): number {
    while ((this.#freeFrom[this.#next] ?? 0) > this.#row) this.#next++;
    const steps = this.#next - this.#column;
    this.#column = this.#next;
    const end = Math.min(this.#column + (Number(colspan) || 1), MAX_SPANNED_COLUMN);
    for (; this.#next < end; this.#next++) this.#freeFrom[this.#next] = this.#row + (Number(rowspan) || 1);
    this.#next = Math.max(this.#next, this.#column + 1);
    return steps;
  }
}

/**
 * Collects text as a browser lays it out: a run of white space becomes one space, and lines have no space at
 * their ends.
 */
class VisibleText {
  length = 0;
  lineStart = 0;
  /**
   * The pieces are joined into batches at intervals, since each separate string takes more memory than its
   * text.
   */
  readonly #batches: string[] = [];
  #pieces: string[] = [];
  /** Pairs of an offset in this text and the offset in the HTML that it comes from. */
  readonly #offsets: number[] | undefined;
  /** The line breaks, the list or heading marker, and the space that are pending before the next word. */
  #breaks = 0;
  #marker = "";
  #space = "";

  constructor(withOffsets: boolean) {
    this.#offsets = withOffsets ? [] : undefined;
  }

  breakLine(count: number, marker = this.#marker): void {
    this.#breaks = Math.max(this.#breaks, count);
    this.#marker = marker;
  }

  space(): void {
    this.#space = " ";
  }

  /** Writes the bar that separates two cells of a row. */
  bar(): void {
    this.space();
    this.addVerbatim("|");
    this.space();
  }

  /** Adds a text, collapsing its white space. `offset` is where it is in the HTML. */
  add(chunk: string, offset: number): void {
    for (const { index, 0: words } of chunk.matchAll(/\S\S*(?: \S\S*){0,200}/g)) {
      if (index > 0) this.space();
      this.addVerbatim(words, offset + index);
    }
    if (/\s/.test(chunk.at(-1) ?? "")) this.space();
  }

  /** Adds a text without collapsing its white space. */
  addVerbatim(text: string, offset?: number): void {
    const breaks = this.length > 0 ? "\n".repeat(this.#breaks) : "";
    if (breaks) this.lineStart = this.length + breaks.length;
    const before = this.#breaks > 0 || this.length === 0 ? breaks + this.#marker : this.#space;
    [this.#breaks, this.#marker, this.#space] = [0, "", ""];
    if (offset !== undefined) this.#offsets?.push(this.length + before.length, offset);
    this.length += before.length + text.length;
    if (this.#pieces.push(before, text) < 4096) return;
    this.#batches.push(this.#pieces.join(""));
    this.#pieces = [];
  }

  toSearchable(): SearchableText {
    const offsets = this.#offsets ?? [];
    return {
      text: [...this.#batches, ...this.#pieces].join(""),
      offsetMapper() {
        let at = 0;
        return (offset) => {
          while ((offsets[at + 2] ?? Infinity) <= offset) at += 2;
          return (offsets[at + 1] ?? 0) + Math.max(offset - (offsets[at] ?? 0), 0);
        };
      },
    };
  }
}
