// Spelling suggestions for errors about an unknown option, key or name. Case, `-` and `_` are ignored.

import { distance } from "fastest-levenshtein";

const normalised = (text: string): string => text.toLowerCase().replace(/[-_]/g, "");

/** Whether `word` equals `other`, or is so close to it that it can only be a typo. */
export function isTypoOf(word: string, other: string): boolean {
  const [a, b] = [normalised(word), normalised(other)];
  const sorted = (text: string): string => [...text].sort().join("");
  return distance(a, b) <= (b.length > 7 ? 2 : 1) || sorted(a) === sorted(b);
}

/**
 * Returns the end of an error message: the valid word that was probably meant, or all of them if none is
 * close.
 */
export function didYouMean(word: string, valid: readonly string[]): string {
  const distanceTo = (other: string): number => distance(normalised(word), normalised(other));
  const [nearest = ""] = valid.toSorted((a, b) => distanceTo(a) - distanceTo(b));
  return distanceTo(nearest) <= Math.max(2, word.length / 3)
    ? `did you mean "${nearest}"?`
    : `the nearest is "${nearest}", and the valid names are: ${valid.join(", ")}`;
}
