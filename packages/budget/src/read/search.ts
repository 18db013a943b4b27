import type { ToolResult } from "@toolpipe/core";
import { addedText, isText } from "@toolpipe/core/kit";
import type { Meter } from "../meter.js";
import { endOfSlice } from "../slice.js";
import { spelledAsIn } from "./accents.js";
import { offsetsOf } from "./find-text.js";
import { type CutBefore, type Facts, withNote } from "./note.js";
import type { StoredText } from "./stored-text.js";
import { surroundings } from "./surroundings.js";

const MAX_MATCHES = 50;

/** A match's line in the answer, which starts with its offset, and where the search goes on after it. */
type Match = { line: string; next: number };

/** Lists as many matches from `start` on as fit, and counts all. The search is for plain text, in any case. */
export function search(stored: StoredText, start: number, given: string, meter: Meter): ToolResult {
  const { text } = stored;
  const needle = spelledAsIn(text, given);
  const offsets: number[] = [];
  let [count, hasMore] = [0, false];
  for (const _ of offsetsOf(needle, text.slice(0, start), 0)) count++;
  for (const offset of offsetsOf(needle, text, start)) {
    count++;
    if (offsets.length < MAX_MATCHES) offsets.push(offset);
    else hasMore = true;
  }
  if (offsets.length === 0) {
    return {
      content: [
        addedText(`[No match from offset ${start} on.${count > 0 ? ` Before it there are ${count}.` : ""}]`),
      ],
    };
  }
  const show = surroundings(text, stored.jsonValues());
  const matches = offsets.map((offset) => ({
    line: `${offset}: ${show(offset)}`,
    next: offset + needle.length,
  }));
  const end = hasMore ? (matches.at(-1) as Match).next : text.length;
  return listMatches(matches, { offset: end, total: text.length, matches: count }, meter);
}

/** Shows fewer of the matches that a budget further in has listed; `undefined` if a stage has changed the list. */
export function shortenMatches({ rest, facts }: CutBefore, meter: Meter): ToolResult | undefined {
  const [list, ...others] = rest.content;
  const lines = isText(list) && others.length === 0 ? list.text.split("\n") : [];
  const offsets = lines.map((line) => Number(/^(\d+): /.exec(line)?.[1]));
  if (lines.length === 0 || lines.length > MAX_MATCHES || offsets.some(Number.isNaN)) return undefined;
  const matches = lines.map((line, index) => ({ line, next: offsets[index + 1] ?? facts.offset }));
  return listMatches(matches, facts, meter);
}

/** `offset` is where to go on once all these matches are shown. */
function listMatches(
  matches: Match[],
  { offset: end, total, matches: count }: Pick<Facts, "offset" | "total" | "matches">,
  meter: Meter,
): ToolResult {
  const listing = (lines: string[]): ToolResult => {
    const offset = lines.length === matches.length ? end : (matches[lines.length - 1]?.next ?? end);
    return withNote(
      { content: [addedText(lines.join("\n"))] },
      { kind: "matches", total, offset, matches: count },
      meter,
    );
  };
  const lines = matches.map(({ line }) => line);
  const fitting = lines.findIndex((_, index) => !meter.fits(listing(lines.slice(0, index + 1))));
  if (fitting !== 0) return listing(fitting < 0 ? lines : lines.slice(0, fitting));
  // The first match is given even if its line has to be cut, so that a search always moves on.
  const [first = ""] = lines;
  return listing([
    first.slice(
      0,
      endOfSlice(first, 0, (slice) => meter.fits(listing([slice]))),
    ),
  ]);
}
