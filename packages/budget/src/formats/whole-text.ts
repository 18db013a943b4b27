// The shared logic of the formats that accept a text only if all of it parses: diffs, Python values, YAML,
// labelled records and aligned tables. A few words, a code fence or a tag may come before and after the data.
import { quoted } from "../slice.js";
import { eachLine } from "../text/lines.js";
import { joined, type OffsetRange, sizeOf } from "../text/range.js";
import type { DataFormat, FoundParts, LineIndexedText } from "./part.js";

export interface WholeFormat {
  /** Matches the format's first line. It is searched for near the start of the text. */
  opening: RegExp;
  /**
   * Set if the format's text may contain form feeds. Otherwise they separate a document's pages, and the
   * format is not tried.
   */
  hasFormFeeds?: true;
  /**
   * Parses `body`, or returns `undefined` unless all of it is of the format. `blocks` are the ranges of the
   * result's blocks within it.
   */
  read(
    source: LineIndexedText,
    body: OffsetRange,
    blocks: OffsetRange[],
  ): FoundParts | undefined | Promise<FoundParts | undefined>;
}

/** The most characters of other text before the data, and after it. */
const MAX_WORDS_LENGTH = 2000;
/** With more blocks than this, the blocks are records, and are not tried one by one. */
const MAX_BLOCKS = 50;
const FENCE = /^(?:```|~~~)[`~]*[\w+-]*[ \t]*\r?\n/m;
const CLOSING = /\n(?:(?:```|~~~)[`~]*|<\/[\w:-]+>)[ \t]*(?=\r?\n|$)/;

/** Makes a format that tries all blocks as one text, and then each block by itself. */
export function wholeFormat(format: WholeFormat): DataFormat {
  return async (source, sections) => {
    if (!format.hasFormFeeds && source.text.includes("\f")) return { parts: [] };
    const all = sections.length > 1 ? joined(sections) : undefined;
    const together = all && (await readAmongWords(format, source, all, sections));
    if (together || sections.length > MAX_BLOCKS) return together ?? { parts: [] };
    const found: FoundParts[] = [];
    // Small sections are skipped: they are only scraps between the data that other formats have found.
    for (const section of sections.filter((each) => sizeOf(each) * MAX_BLOCKS > source.text.length))
      found.push((await readAmongWords(format, source, section, [section])) ?? { parts: [] });
    return {
      parts: found.flatMap(({ parts }) => parts),
      remarks: found.flatMap(({ remarks = [] }) => remarks),
    };
  };
}

async function readAmongWords(
  format: WholeFormat,
  source: LineIndexedText,
  all: OffsetRange,
  sections: OffsetRange[],
): Promise<FoundParts | undefined> {
  const { text } = source;
  for (const body of bodiesOf(text, all, format.opening, sections.at(-1)?.start)) {
    const blocks = sections
      .map(({ start, end }) => ({ start: Math.max(start, body.start), end: Math.min(end, body.end) }))
      .filter((block) => sizeOf(block) > 0);
    const found = await format.read(source, body, blocks);
    if (!found) continue;
    const [first, last] = [found.parts[0], found.parts.at(-1)];
    if (!first || !last) return found;
    const words = [
      ...eachLine(text, { start: all.start, end: first.start }),
      ...eachLine(text, { start: body.end, end: all.end }),
    ];
    // If a line outside the data looks like one of its records, only some of the data has parsed.
    if (words.some(([line]) => first.isLikeRecord(line))) return undefined;
    const after = text.slice(body.end, all.end).trim();
    // Text after the data is quoted, unless it is a closing fence or tag. In the remark, "." is jq's input.
    if (/^[^`~<]/.test(after))
      last.remarks.push({ text: `What follows the data is not in . : ${quoted(after)}.` });
    return found;
  }
  return undefined;
}

/**
 * Returns the candidate ranges for the data, each at least half of `all`. Each starts at the format's first
 * line, and ends at a closing fence or tag, at the end of the text, or before the last paragraph or block.
 * `lastBlock` is the offset at which that block starts.
 */
export function bodiesOf(
  text: string,
  all: OffsetRange,
  opening: RegExp,
  lastBlock = all.start,
): OffsetRange[] {
  const from = all.start + Number(text[all.start] === "\ufeff");
  const head = text.slice(from, Math.min(from + MAX_WORDS_LENGTH, all.end));
  const tailStart = Math.max(all.end - MAX_WORDS_LENGTH, from);
  const tail = text.slice(tailStart, all.end).trimEnd();
  // A code fence near the start counts as opening the data only if the data follows it directly, and a fence
  // near the end closes it.
  const [fence, closing] = [FENCE.exec(head), tail.search(CLOSING)];
  const inFence = fence && closing >= 0 ? fence.index + fence[0].length : 0;
  const lead = head.slice(inFence).search(opening) === 0 ? inFence : head.search(opening);
  if (lead < 0) return [];
  const start = from + lead;
  const words = Math.max([...tail.matchAll(/\n[ \t\r]*\n/g)].at(-1)?.index ?? -1, lastBlock - 1 - tailStart);
  const ends = lead > 0 && closing >= 0 ? [closing] : [tail.length, ...(words >= 0 ? [words] : [])];
  return ends
    .map((end) => ({ start, end: tailStart + end }))
    .filter((body) => sizeOf(body) * 2 >= sizeOf(all));
}
