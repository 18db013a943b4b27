import { unlessTooDeep } from "@toolpipe/core/internal";
import { isWithinSize, mapStrings } from "@toolpipe/core/kit";

/** Fewer characters of a text would tell nothing. */
const MIN_KEPT = 100;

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
