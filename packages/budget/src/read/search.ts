// Fits the matches of a `search` query into the budget, with a note that gives the offset from which to
// search for more.

import type { ToolResult } from "@toolpipe/core";
import { addedText, isText } from "@toolpipe/core/kit";
import type { BudgetMeter } from "../meter.js";
import { MAX_MATCHES, type SearchMatchLine } from "../query/jobs.js";
import type { SearchMatchList } from "../query/matches.js";
import { endOfSlice } from "../slice.js";
import { type EarlierCut, type NoteFacts, withNote } from "./note.js";

/** Lists as many of a search's matches as fit, and says how many the whole text has. */
export function matchesResult(
  { listed, hasMore, count }: SearchMatchList,
  facts: Pick<NoteFacts, "total" | "advice">,
  meter: BudgetMeter,
): ToolResult {
  const offset = hasMore ? (listed.at(-1) as SearchMatchLine).next : facts.total;
  return listMatches(listed, { ...facts, offset, matches: count }, meter);
}

/**
 * Shortens a list of matches that an inner `budget` has made. Returns `undefined` if a stage has changed the
 * list.
 */
export function shortenMatches({ rest, facts }: EarlierCut, meter: BudgetMeter): ToolResult | undefined {
  const [list, ...others] = rest.content;
  const lines = isText(list) && others.length === 0 ? list.text.split("\n") : [];
  const offsets = lines.map((line) => Number(/^(\d+): /.exec(line)?.[1]));
  if (lines.length === 0 || lines.length > MAX_MATCHES || offsets.some(Number.isNaN)) return undefined;
  const matches = lines.map((line, index) => ({ line, next: offsets[index + 1] ?? facts.offset }));
  return listMatches(matches, facts, meter);
}

/** `offset` is where the search continues if all of these matches are shown. */
function listMatches(
  matches: SearchMatchLine[],
  { offset: end, total, matches: count, advice }: Pick<NoteFacts, "offset" | "total" | "matches" | "advice">,
  meter: BudgetMeter,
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
  const firstTooMany = lines.findIndex((_, index) => !meter.fits(listing(lines.slice(0, index + 1))));
  if (firstTooMany !== 0) return listing(firstTooMany < 0 ? lines : lines.slice(0, firstTooMany));
  // Not even one match fits. The first is given with its line truncated, so that a search always advances.
  const [first = ""] = lines;
  return listing([
    first.slice(
      0,
      endOfSlice(first, 0, (slice) => meter.fits(listing([slice]))),
    ),
  ]);
}
