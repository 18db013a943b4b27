import { blockOf } from "../formats/examine.js";
import { readHtml } from "../formats/html.js";
import { contentsOf, JSON_FORMATS } from "../formats/index.js";
import type { ResultText } from "../formats/part.js";
import { oneLine } from "../slice.js";
import { spelledAsIn } from "../text/accents.js";
import { offsetsOf } from "../text/find-text.js";
import { type Form, formsOf, namesColour } from "../text/forms.js";
import { lineCounter } from "../text/lines.js";
import { MAX_DATA_LENGTH, MAX_MATCHES, type Match, type Places } from "./jobs.js";
import { placeNamer } from "./places.js";
import { inLine, surroundings } from "./surroundings.js";

export interface Matches {
  /** The first from where the search starts. */
  listed: Match[];
  hasMore: boolean;
  /** How many the whole text has. */
  count: number;
}

/** Finds plain text, in any case, as the result has it written or as its map shows it. */
export async function matchesIn(
  result: ResultText,
  needle: string,
  start: number,
  places?: Places,
): Promise<Matches> {
  const { text } = result;
  const visible = places?.hasTags ? (await readHtml(text, blockOf(result), true))?.visible : undefined;
  // Several forms of the text may have one match.
  const isMatch = new Uint8Array(text.length);
  let count = 0;
  /** For the first matches in a page's visible text, where they are in that. */
  const inVisible = new Map<number, number>();
  function mark(form: Form): void {
    const placeOf = form.places();
    for (const offset of offsetsOf(spelledAsIn(form.text, needle), form.text)) {
      const place = placeOf(offset);
      count += 1 - (isMatch[place] as number);
      isMatch[place] = 1;
      if (form === visible && place >= start && inVisible.size < MAX_MATCHES) inVisible.set(place, offset);
    }
  }
  for (const form of formsOf(text, namesColour(needle))) mark(form);
  if (visible) mark(visible);
  const offsets: number[] = [];
  for (
    let at = isMatch.indexOf(1, start);
    at >= 0 && offsets.length <= MAX_MATCHES;
    at = isMatch.indexOf(1, at + 1)
  )
    offsets.push(at);
  if (offsets.length === 0) return { listed: [], hasMore: false, count };

  // A match in JSON that is too large to parse is shown in its line.
  const contents =
    text.length > MAX_DATA_LENGTH
      ? undefined
      : await contentsOf(result, undefined, JSON_FORMATS).catch(() => undefined);
  const [asWritten, lineAt] = [surroundings(text, contents?.main?.values ?? []), lineCounter(text)];
  // A line of a tree is shown with those that it is under, but a heading stands beside it.
  const sectionAt = placeNamer(places, places?.isTree);
  function show(offset: number): string {
    const [at, section] = [inVisible.get(offset), sectionAt(offset)];
    const found =
      visible && at !== undefined
        ? `line ${lineAt(offset)}: ${oneLine(inLine(visible.text, at))}`
        : asWritten(offset);
    return section ? `${found} (in ${section})` : found;
  }
  const listed = offsets.slice(0, MAX_MATCHES).map((offset, index) => ({
    line: `${offset}: ${show(offset)}`,
    next: Math.min(offset + needle.length, offsets[index + 1] ?? text.length),
  }));
  return { listed, hasMore: offsets.length > MAX_MATCHES, count };
}
