import type { ToolResult } from "@toolpipe/core";
import { addedText, isText } from "@toolpipe/core/kit";
import type { Meter } from "../meter.js";
import { MAX_MATCHES, type Match } from "../query/jobs.js";
import type { Matches } from "../query/matches.js";
import { endOfSlice } from "../slice.js";
import { type CutBefore, type Facts, withNote } from "./note.js";

/** Lists as many of a search's matches as fit, and tells how many the text has. */
export function matchesResult(
  { listed, hasMore, count }: Matches,
  facts: Pick<Facts, "total" | "advice">,
  meter: Meter,
): ToolResult {
  const offset = hasMore ? (listed.at(-1) as Match).next : facts.total;
  return listMatches(listed, { ...facts, offset, matches: count }, meter);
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
  { offset: end, total, matches: count, advice }: Pick<Facts, "offset" | "total" | "matches" | "advice">,
  meter: Meter,
): ToolResult {
  const listing = (lines: string[]): ToolResult => {
    const offset = lines.length === matches.length ? end : (matches[lines.length - 1]?.next ?? end);
    return withNote(
      { content: [addedText(lines.join("\n"))] },
      { kind: "matches", total, offset, matches: count, advice },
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
