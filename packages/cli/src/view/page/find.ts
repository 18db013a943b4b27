// Finds the matches of the page's find box in one call, in the order in which they are displayed.
import type { CallDetails, CallSide } from "./data.js";
import { MAX_MATCHES, matchesIn, textsOf } from "./matches.js";

/**
 * A match: its side of the call, the index of its part on that side, and its index among that part's matches.
 */
export interface CallMatch {
  side: CallSide;
  part: number;
  nth: number;
}

export function searchedSidesOf(call: CallDetails): CallSide[] {
  return [call.arguments, call.sent, call.got, ...(call.given ? [call.given] : [])];
}

export function findIn(call: CallDetails, pattern: RegExp | undefined): CallMatch[] {
  const found: CallMatch[] = [];
  for (const side of searchedSidesOf(call)) {
    for (const [part, each] of side.parts.entries()) {
      const matches = textsOf(each, call.bodies).flatMap((text) =>
        matchesIn(text, { pattern }, MAX_MATCHES - found.length),
      );
      for (const nth of matches.keys()) found.push({ side, part, nth });
    }
  }
  return found;
}
