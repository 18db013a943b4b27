// An HTML page or mail: its headings, and the text that a browser would show of it.

import { occurrences } from "../text/counts.js";
import type { Form } from "../text/forms.js";
import { lineCounter } from "../text/lines.js";
import { type Stretch, sizeOf } from "../text/stretch.js";
import { type Landmark, MAX_TAG_DEPTH, Nesting, type StructureFormat, titleOf } from "./structure.js";

const MAX_LEAD = 2000;
const MIN_ELEMENTS = 10;
const PAGE = /^[ \t\ufeff]*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html)[\s>]/im;
const FRAGMENT =
  /^[ \t\ufeff]*<(?:head|body|meta|style|div|table|section|article|main|header|nav|p|h[1-6]|[ou]l)[\s>]/im;
const names = (list: string): Set<string> => new Set(list.split(" "));
const UNSEEN = names("script style template noscript svg iframe");
const BLOCKS = names(
  "address article aside blockquote br caption dd details div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 " +
    "header hr legend li main nav ol option p pre section summary table title tr ul",
);

/** What stands before and after an element's text. Without these, 10 to the power of 6 would read as 106, and an old price as the price. */
const MARKS = new Map([
  ["sup", ["^", ""]],
  ...["del", "s", "strike"].map((name): [string, string[]] => [name, ["~~", "~~"]]),
]);

/** Where HTML starts in a block, after any words. */
export function startOfHtml(text: string, { start, end }: Stretch, onlyPages = false): number | undefined {
  const head = text.slice(start, Math.min(start + MAX_LEAD, end));
  const page = head.search(PAGE);
  const lead = page >= 0 || onlyPages || head.includes("<?xml") ? page : head.search(FRAGMENT);
  // One tag may mark the HTML as untrusted. After more, it is a piece of some other XML.
  return lead >= 0 && (page >= 0 || occurrences(head.slice(0, lead), "<") < 2) ? start + lead : undefined;
}

export const findHtml: StructureFormat = async (text, block) => {
  const page = await readHtml(text, block);
  if (!page) return undefined;
  const { start, landmarks, sections, visible } = page;
  const lineAt = lineCounter(visible.text);
  for (const [index, landmark] of landmarks.entries())
    landmark.title += ` [text ${lineAt(sections[index]?.start ?? 0)}]`;
  const readable = { text: visible.text, sections };
  return { start, end: block.end, notation: "HTML", noun: "headings", landmarks, readable };
};

interface Page {
  start: number;
  landmarks: Landmark[];
  /** The stretch of the visible text that belongs to each landmark. */
  sections: Stretch[];
  visible: Form;
}

/** Reads a block that is HTML. Only `withPlaces` can its visible text tell where each of its characters is written. */
export async function readHtml(text: string, block: Stretch, withPlaces = false): Promise<Page | undefined> {
  const start = startOfHtml(text, block);
  if (start === undefined) return undefined;
  const { Parser } = await import("htmlparser2");
  const visible = new VisibleText(withPlaces);
  const [landmarks, sections]: [Landmark[], Stretch[]] = [[], []];
  const [inHtml, inText] = [new Nesting(), new Nesting<Stretch>()];
  let heading: { depth: number; level: number; start: number; words: string; from?: number } | undefined;
  let [depth, elements, outside, markdownHeadings, unseenFrom, preFrom] = [0, 0, 0, 0, Infinity, Infinity];
  let isTooDeep = false;
  /** The tables that are open, after one that stands for cells outside any table. */
  const grids = [new Grid()];

  function endHeading({ level, start, words, from }: NonNullable<typeof heading>): void {
    if (from === undefined) return;
    // A heading often ends with a link to itself, which is only a sign.
    const title = `${"#".repeat(level) || "title:"} ${titleOf(words).replace(/[¶§]$/, "")}`;
    // The title names the page, and no section of it.
    const rank = level || Infinity;
    landmarks.push(inHtml.open(rank, { start, end: block.end, level, title }));
    sections.push(inText.open(rank, { start: from, end: Infinity }));
  }

  const parser = new Parser({
    onopentag(name, { hidden, style = "", colspan, rowspan }) {
      elements++;
      isTooDeep ||= ++depth > MAX_TAG_DEPTH;
      if (isTooDeep) parser.pause();
      const isHidden = (hidden !== undefined && hidden !== "until-found") || /display:\s*none/i.test(style);
      if (UNSEEN.has(name) || isHidden) unseenFrom = Math.min(unseenFrom, depth);
      const mark = depth < unseenFrom && MARKS.get(name)?.[0];
      if (mark) visible.keep(mark);
      if (name === "table") grids.push(new Grid());
      else if (name === "tr") grids.at(-1)?.nextRow();
      if (depth >= unseenFrom || depth > preFrom)
        return name === "br" && depth < unseenFrom ? visible.keep("\n") : undefined;
      if (heading) return name === "br" || BLOCKS.has(name) ? visible.space() : undefined;
      const level = name === "title" ? 0 : /^h[1-6]$/.test(name) ? Number(name[1]) : undefined;
      if (level !== undefined) {
        heading = { depth, level, start: start + parser.startIndex, words: "" };
        visible.breakLine(2, level > 0 ? `${"#".repeat(level)} ` : "");
      } else if (name === "pre") {
        preFrom = depth;
        visible.breakLine(1);
        visible.keep("````\n");
      } else if (name === "td" || name === "th") {
        // An empty cell has its bar too, or the cells after it would stand in the wrong columns.
        for (let bars = grids.at(-1)?.place(colspan, rowspan) ?? 0; bars > 0; bars--) visible.bar();
      } else if (BLOCKS.has(name)) visible.breakLine(1, name === "li" ? "- " : undefined);
    },
    ontext(chunk) {
      if (depth === 0) outside += chunk.length;
      if (depth >= unseenFrom) return;
      if (depth >= preFrom) return visible.keep(chunk, start + parser.startIndex);
      if (chunk.includes("\n#")) markdownHeadings += chunk.match(/\n#{1,6} /g)?.length ?? 0;
      const before = visible.length;
      visible.add(chunk, start + parser.startIndex);
      if (!heading) return;
      heading.words += chunk;
      if (visible.length > before) heading.from ??= visible.lineStart;
    },
    onclosetag(name) {
      if (name === "table") grids.pop();
      const mark = depth < unseenFrom && MARKS.get(name)?.[1];
      if (mark) visible.keep(mark);
      if (depth === heading?.depth) {
        endHeading(heading);
        heading = undefined;
        visible.breakLine(2, "");
      } else if (depth === preFrom) {
        preFrom = Infinity;
        visible.keep("\n````");
        visible.breakLine(1);
      } else if (depth < Math.min(unseenFrom, preFrom) && !heading && BLOCKS.has(name))
        visible.breakLine(1, name === "li" ? "" : undefined);
      if (depth-- === unseenFrom) unseenFrom = Infinity;
    },
  });
  parser.end(text.slice(start, block.end));
  // Markdown and source code may have some HTML in them.
  const size = sizeOf({ start, end: block.end });
  if (
    isTooDeep ||
    elements < MIN_ELEMENTS ||
    outside > size * 0.2 ||
    markdownHeadings > Math.max(landmarks.length, 2)
  )
    return undefined;
  for (const section of sections) section.end = Math.min(section.end, visible.length);
  return { start, landmarks, sections, visible: visible.form() };
}

/** A cell spans no columns past this one, so that a few tags can't make very many bars. */
const MAX_SPANNED_COLUMN = 50;

/** The columns in which a table's cells stand: https://html.spec.whatwg.org/multipage/tables.html#forming-a-table */
class Grid {
  /** For each column, the first row that no cell above reaches into. */
  readonly #freeFrom: number[] = [];
  #row = 0;
  #column = 0;
  #next = 0;

  nextRow(): void {
    [this.#row, this.#column, this.#next] = [this.#row + 1, 0, 0];
  }

  /** Places the row's next cell, and gives how many columns it stands after the one before, or after the row's start. */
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

/** Collects text as a browser lays it out: a run of white space is one space, and none stands at a line's ends. */
class VisibleText {
  length = 0;
  lineStart = 0;
  /** Joined now and then, since each piece takes more memory than its text. */
  readonly #batches: string[] = [];
  #pieces: string[] = [];
  /** Pairs of an offset in this text and the offset in the HTML that it comes from. */
  readonly #places: number[] | undefined;
  /** What has to stand before the next word. */
  #breaks = 0;
  #marker = "";
  #space = "";

  constructor(withPlaces: boolean) {
    this.#places = withPlaces ? [] : undefined;
  }

  breakLine(count: number, marker = this.#marker): void {
    this.#breaks = Math.max(this.#breaks, count);
    this.#marker = marker;
  }

  space(): void {
    this.#space = " ";
  }

  /** Parts two cells of a row. */
  bar(): void {
    this.space();
    this.keep("|");
    this.space();
  }

  add(chunk: string, offset: number): void {
    for (const { index, 0: words } of chunk.matchAll(/\S\S*(?: \S\S*){0,200}/g)) {
      if (index > 0) this.space();
      this.keep(words, offset + index);
    }
    if (/\s/.test(chunk.at(-1) ?? "")) this.space();
  }

  /** Adds a text as it is. */
  keep(text: string, offset?: number): void {
    const breaks = this.length > 0 ? "\n".repeat(this.#breaks) : "";
    if (breaks) this.lineStart = this.length + breaks.length;
    const before = this.#breaks > 0 || this.length === 0 ? breaks + this.#marker : this.#space;
    [this.#breaks, this.#marker, this.#space] = [0, "", ""];
    if (offset !== undefined) this.#places?.push(this.length + before.length, offset);
    this.length += before.length + text.length;
    if (this.#pieces.push(before, text) < 4096) return;
    this.#batches.push(this.#pieces.join(""));
    this.#pieces = [];
  }

  form(): Form {
    const places = this.#places ?? [];
    return {
      text: [...this.#batches, ...this.#pieces].join(""),
      places() {
        let at = 0;
        return (offset) => {
          while ((places[at + 2] ?? Infinity) <= offset) at += 2;
          return (places[at + 1] ?? 0) + Math.max(offset - (places[at] ?? 0), 0);
        };
      },
    };
  }
}
