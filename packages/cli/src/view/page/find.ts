// The matches in one call, in the order of the page.
import type { CallDetails, Side } from "./data.js";
import { MAX_MATCHES, matchesIn, textsOf } from "./matches.js";

/** A match: the index of its part on its side, and which of that part's matches it is. */
export interface Found {
  side: Side;
  part: number;
  nth: number;
}

export function sidesOf(call: CallDetails): Side[] {
  return [call.arguments, call.sent, call.got, ...(call.given ? [call.given] : [])];
}

export function findIn(call: CallDetails, pattern: RegExp | undefined): Found[] {
  const found: Found[] = [];
  for (const side of sidesOf(call)) {
    for (const [part, each] of side.parts.entries()) {
      const matches = textsOf(each, call.bodies).flatMap((text) =>
        matchesIn(text, { pattern }, MAX_MATCHES - found.length),
      );
      for (const nth of matches.keys()) found.push({ side, part, nth });
    }
  }
  return found;
}
