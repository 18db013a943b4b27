// Formats that a text is read as only if all of it parses. A few words, a fence or a tag may stand round it.
import { quoted } from "../slice.js";
import { eachLine } from "../text/lines.js";
import { joined, type Stretch, sizeOf } from "../text/stretch.js";
import type { Format, Found, LinedText } from "./part.js";

export interface WholeFormat {
  /** Finds the format's first line among the lines of a text's start. */
  opening: RegExp;
  /** Set if its text may have form feeds. Elsewhere they part the pages of a document. */
  hasFormFeeds?: true;
  /** Gives nothing unless all of `body` is of the format. `blocks` are the result's blocks that it is spread over. */
  read(source: LinedText, body: Stretch, blocks: Stretch[]): Found | undefined | Promise<Found | undefined>;
}

/** How far into a text, and how far before its end, the words round the data may reach. */
const MAX_WORDS_LENGTH = 2000;
/** More blocks than this are records, and no texts of their own. */
const MAX_BLOCKS = 50;
const FENCE = /^(?:```|~~~)[`~]*[\w+-]*[ \t]*\r?\n/m;
const CLOSING = /\n(?:(?:```|~~~)[`~]*|<\/[\w:-]+>)[ \t]*(?=\r?\n|$)/;

export function wholeFormat(format: WholeFormat): Format {
  return async (source, sections) => {
    if (!format.hasFormFeeds && source.text.includes("\f")) return { parts: [] };
    const all = sections.length > 1 ? joined(sections) : undefined;
    const together = all && (await readAmongWords(format, source, all, sections));
    if (together || sections.length > MAX_BLOCKS) return together ?? { parts: [] };
    const found: Found[] = [];
    // Between the parts that other formats have found stand only scraps.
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
  source: LinedText,
  all: Stretch,
  sections: Stretch[],
): Promise<Found | undefined> {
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
    if (words.some(([line]) => first.isLikeRecord(line))) return undefined;
    const after = text.slice(body.end, all.end).trim();
    if (/^[^`~<]/.test(after))
      last.remarks.push({ text: `What follows the data is not in . : ${quoted(after)}.` });
    return found;
  }
  return undefined;
}

/** Where the data may stand: from its first line to a closing fence or tag, to the end, or to the last words. */
export function bodiesOf(text: string, all: Stretch, opening: RegExp, lastBlock = all.start): Stretch[] {
  const from = all.start + Number(text[all.start] === "\ufeff");
  const head = text.slice(from, Math.min(from + MAX_WORDS_LENGTH, all.end));
  const tailStart = Math.max(all.end - MAX_WORDS_LENGTH, from);
  const tail = text.slice(tailStart, all.end).trimEnd();
  // A fence at the start opens the data only if the data follows it, and if one at the end closes it.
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
