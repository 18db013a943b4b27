// Truncates the long strings of a value that is too large for a recording, and reads back the markers that
// this leaves.

import { unlessTooDeep } from "@toolpipe/core/internal";
import { isWithinSize, mapStrings } from "@toolpipe/core/kit";

/** The fewest characters to keep of a string. Fewer would be of no use. */
const MIN_KEPT = 100;

const MARK = /… \[(\d+) more characters were not recorded\]/g;

/** Returns how many characters were truncated from a text, by adding up its markers. */
export function truncatedCharacterCount(text: string): number {
  return [...text.matchAll(MARK)].reduce((sum, [, count]) => sum + Number(count), 0);
}

/** Returns a truncated text without its markers. */
export function withoutTruncationMarkers(text: string): string {
  return text.replace(MARK, "");
}

/**
 * Truncates a value's longest strings until its JSON is within `maxBytes`. Returns the value itself if it
 * fits, and `undefined` if truncating strings is not enough.
 */
export function shortenToFit(value: unknown, maxBytes: number): unknown {
  return unlessTooDeep(value, () => {
    if (isWithinSize(value, maxBytes)) return value;
    for (let kept = maxBytes >> 1; kept >= MIN_KEPT; kept >>= 2) {
      const cut = mapStrings(value, (text) =>
        text.length > kept + MIN_KEPT
          ? `${text.slice(0, kept)}… [${text.length - kept} more characters were not recorded]`
          : text,
      );
      if (cut !== value && isWithinSize(cut, maxBytes)) return cut;
    }
    return undefined;
  });
}
