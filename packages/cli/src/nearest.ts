import { distance } from "fastest-levenshtein";

/** Says which of the valid words was probably meant. */
export function didYouMean(word: string, valid: readonly string[]): string {
  const plain = (text: string): string => text.toLowerCase().replace(/[-_]/g, "");
  const far = (other: string): number => distance(plain(word), plain(other));
  const [nearest = ""] = valid.toSorted((a, b) => far(a) - far(b));
  return far(nearest) <= Math.max(2, word.length / 3)
    ? `did you mean "${nearest}"?`
    : `the nearest is "${nearest}", of ${valid.join(", ")}`;
}
