// Implements the `search` query of `read_result`, which finds plain text.

import { mainBlockOf } from "../formats/examine.js";
import { readHtml } from "../formats/html.js";
import { contentsOf, JSON_FORMATS } from "../formats/index.js";
import type { ResultText } from "../formats/part.js";
import { oneLine } from "../slice.js";
import { spelledAsIn } from "../text/accents.js";
import { offsetsOf } from "../text/find-text.js";
import { formsOf, mentionsColour, type SearchableText } from "../text/forms.js";
import { lineCounter } from "../text/lines.js";
import { MAX_DATA_LENGTH, MAX_MATCHES, type SearchMatchLine, type SectionIndex } from "./jobs.js";
import { matchFormatter, showInLine } from "./match-context.js";
import { sectionNamer } from "./sections.js";

export interface SearchMatchList {
  /** The first matches from the offset at which the search starts. */
  listed: SearchMatchLine[];
  hasMore: boolean;
  /** How many matches the whole text has. */
  count: number;
}

/**
 * Finds plain text, ignoring case. It searches the text as written, with escapes decoded and colour codes
 * removed, and for HTML also the visible text.
 */
export async function matchesIn(
  result: ResultText,
  needle: string,
  start: number,
  sectionIndex?: SectionIndex,
): Promise<SearchMatchList> {
  const { text } = result;
  const visible = sectionIndex?.hasTags
    ? (await readHtml(text, mainBlockOf(result), true))?.visible
    : undefined;
  // Matches are marked by offset, because several forms of the text may find the same one.
  const isMatch = new Uint8Array(text.length);
  let count = 0;
  /**
   * For the first matches in an HTML page's visible text, maps the offset in the HTML to the offset in the
   * visible text.
   */
  const inVisible = new Map<number, number>();
  function mark(form: SearchableText): void {
    const placeOf = form.offsetMapper();
    for (const offset of offsetsOf(spelledAsIn(form.text, needle), form.text)) {
      const place = placeOf(offset);
      count += 1 - (isMatch[place] as number);
      isMatch[place] = 1;
      if (form === visible && place >= start && inVisible.size < MAX_MATCHES) inVisible.set(place, offset);
    }
  }
  for (const form of formsOf(text, mentionsColour(needle))) mark(form);
  if (visible) mark(visible);
  const offsets: number[] = [];
  for (
    let at = isMatch.indexOf(1, start);
    at >= 0 && offsets.length <= MAX_MATCHES;
    at = isMatch.indexOf(1, at + 1)
  )
    offsets.push(at);
  if (offsets.length === 0) return { listed: [], hasMore: false, count };

  // If the JSON is too large to parse, a match is shown in its line and not in its record.
  const contents =
    text.length > MAX_DATA_LENGTH
      ? undefined
      : await contentsOf(result, undefined, JSON_FORMATS).catch(() => undefined);
  const [asWritten, lineAt] = [matchFormatter(text, contents?.main?.values ?? []), lineCounter(text)];
  // In a tree, only headings are named. A match is already shown with the lines that it is indented under,
  // but its heading is not one of those.
  const sectionAt = sectionNamer(sectionIndex, sectionIndex?.isTree);
  function show(offset: number): string {
    const [at, section] = [inVisible.get(offset), sectionAt(offset)];
    const found =
      visible && at !== undefined
        ? `line ${lineAt(offset)}: ${oneLine(showInLine(visible.text, at))}`
        : asWritten(offset);
    return section ? `${found} (in ${section})` : found;
  }
  const listed = offsets.slice(0, MAX_MATCHES).map((offset, index) => ({
    line: `${offset}: ${show(offset)}`,
    next: Math.min(offset + needle.length, offsets[index + 1] ?? text.length),
  }));
  return { listed, hasMore: offsets.length > MAX_MATCHES, count };
}
