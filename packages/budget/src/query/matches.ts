import { contentsOf, JSON_FORMATS } from "../formats/index.js";
import type { ResultText } from "../formats/part.js";
import { spelledAsIn } from "../text/accents.js";
import { offsetsOf } from "../text/find-text.js";
import { formsOf, namesColour } from "../text/forms.js";
import { MAX_DATA_LENGTH, MAX_MATCHES, type Match } from "./jobs.js";
import { surroundings } from "./surroundings.js";

export interface Matches {
  /** The first from where the search starts. */
  listed: Match[];
  hasMore: boolean;
  /** How many the whole text has. */
  count: number;
}

/** Finds plain text, in any case, as the result has it written or as its map shows it. */
export async function matchesIn(result: ResultText, needle: string, start: number): Promise<Matches> {
  const { text } = result;
  // Several forms of the text may have one match.
  const isMatch = new Uint8Array(text.length);
  let count = 0;
  for (const form of formsOf(text, namesColour(needle))) {
    const placeOf = form.places();
    for (const offset of offsetsOf(spelledAsIn(form.text, needle), form.text)) {
      const place = placeOf(offset);
      count += 1 - (isMatch[place] as number);
      isMatch[place] = 1;
    }
  }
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
  const show = surroundings(text, contents?.main?.values ?? []);
  const listed = offsets.slice(0, MAX_MATCHES).map((offset, index) => ({
    line: `${offset}: ${show(offset)}`,
    next: Math.min(offset + needle.length, offsets[index + 1] ?? text.length),
  }));
  return { listed, hasMore: offsets.length > MAX_MATCHES, count };
}
