// The types and helpers for texts that have a structure, such as Markdown, HTML and source code. Their
// headings, declarations or nodes form the outline that the model is shown when the text is cut.
import { clip, oneLine } from "../slice.js";
import { type OffsetRange, sizeOf } from "../text/range.js";

/** A heading, a declaration or a node, with the range of text that belongs to it. */
export interface OutlineItem extends OffsetRange {
  /** The offset of its title, if that is not its start, as for a declaration with a comment above it. */
  titleAt?: number;
  title: string;
  /** An outline that is too long drops the items with the highest level first. */
  level: number;
}

/** The level of an item that no outline lists. It serves only to say where a search hit is. */
export const UNLISTED = Infinity;
/**
 * Added to the level of each of very many siblings, so that they don't crowd the other items of their depth
 * out of an outline.
 */
export const CROWDED_PENALTY = 1000;

/**
 * HTML or XML that is nested deeper is treated as plain lines, because the parser's time for each tag grows
 * with the depth.
 */
export const MAX_TAG_DEPTH = 1000;

export interface TextStructure extends OffsetRange {
  /** What the text is, such as "Markdown". */
  notation: string;
  /** What its outline items are called, such as "headings". */
  noun: string;
  /**
   * Describes the items of higher levels when the outline leaves them out. The default is "of deeper levels".
   */
  omittedLabel?: string;
  /** Sorted by their start offsets. */
  outlineItems: OutlineItem[];
  /**
   * Set for a tree, which a tool typically returns again after each change. Other text may come before and
   * after it.
   */
  isTree?: true;
  /** Set if the text may quote a program's output, whose errors the outline would not show. */
  mayQuoteErrors?: true;
  /** A line of advice for the model on how best to query such a text. */
  advice?: string;
  /**
   * The text in a form that is easier to read, which gets its own id. `sections` has the range of each
   * outline item in that form.
   */
  readable?: { text: string; sections?: OffsetRange[] };
}

/** Returns the structure of a range of text, or `undefined` if the text is not of this format. */
export type StructureFormat = (
  text: string,
  block: OffsetRange,
) => TextStructure | undefined | Promise<TextStructure | undefined>;

const MAX_TITLE_LENGTH = 80;
const MAX_INDENT = 20;

/** Formats an outline item's title as one short line, indented by its depth. */
export function titleOf(written: string, depth = 0): string {
  const start = written.slice(0, 4 * MAX_TITLE_LENGTH);
  // Most titles need no change, and a slice takes less memory than a copy.
  const line = /^\s|\s$|\s\s|\p{Cc}|[\u2028\u2029]/u.test(start) ? oneLine(start) : start;
  return " ".repeat(Math.min(depth, MAX_INDENT)) + clip(line, MAX_TITLE_LENGTH);
}

/**
 * The largest share of a text that may lie between two outline items. A few headings above a long log are not
 * an outline of that log.
 */
export const MAX_UNCOVERED = 0.7;

/**
 * Whether the items are spread over the text, so that no gap between two of their starts is more than `share`
 * of it.
 */
export function covers(outlineItems: OutlineItem[], whole: OffsetRange, share = MAX_UNCOVERED): boolean {
  const isNear = (offset: number, index: number): boolean =>
    offset - (outlineItems[index - 1] ?? whole).start <= sizeOf(whole) * share;
  return (
    outlineItems.every(({ start }, index) => isNear(start, index)) && isNear(whole.end, outlineItems.length)
  );
}

/**
 * A stack of open ranges, which sets each range's end when the next item of the same or a lesser depth
 * begins.
 */
export class NestingStack<Each extends OffsetRange = OutlineItem> {
  readonly #open: [depth: number, range: Each][] = [];

  get depth(): number {
    return this.#open.length;
  }

  get innermost(): Each | undefined {
    return this.#open.at(-1)?.[1];
  }

  /** Ends, at `offset`, every open range of this depth or deeper. */
  close(depth: number, offset: number): void {
    for (let last = this.#open.at(-1); last && last[0] >= depth; last = this.#open.at(-1)) {
      last[1].end = offset;
      this.#open.pop();
    }
  }

  /** Opens a range. It keeps the `end` that it has, unless a later call closes it. */
  open(depth: number, range: Each): Each {
    this.close(depth, range.start);
    this.#open.push([depth, range]);
    return range;
  }
}
