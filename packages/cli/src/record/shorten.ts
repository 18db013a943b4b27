import { unlessTooDeep } from "@toolpipe/core/internal";
import { isWithinSize, mapStrings } from "@toolpipe/core/kit";

/** Fewer characters of a text would tell nothing. */
const MIN_KEPT = 100;

const MARK = /… \[(\d+) more characters were not recorded\]/g;

/** How many characters were cut from the strings of a text or of its JSON. */
export function unrecordedIn(text: string): number {
  return [...text.matchAll(MARK)].reduce((sum, [, count]) => sum + Number(count), 0);
}

/** What is left of a string that was cut. */
export function recordedOf(text: string): string {
  return text.replace(MARK, "");
}

/**
 * A value whose JSON is within a size, with its longest strings cut. Gives the value itself if it fits, and
 * `undefined` if cutting strings is not enough.
 */
export function withinSize(value: unknown, maxBytes: number): unknown {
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
