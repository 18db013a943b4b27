import { distance } from "fastest-levenshtein";

const plain = (text: string): string => text.toLowerCase().replace(/[-_]/g, "");

/** Whether a word is another, or so like it that it can only be a slip of the pen. */
export function isSlipFor(word: string, other: string): boolean {
  const [a, b] = [plain(word), plain(other)];
  const sorted = (text: string): string => [...text].sort().join("");
  return distance(a, b) <= (b.length > 7 ? 2 : 1) || sorted(a) === sorted(b);
}

/** Says which of the valid words was probably meant. */
export function didYouMean(word: string, valid: readonly string[]): string {
  const far = (other: string): number => distance(plain(word), plain(other));
  const [nearest = ""] = valid.toSorted((a, b) => far(a) - far(b));
  return far(nearest) <= Math.max(2, word.length / 3)
    ? `did you mean "${nearest}"?`
    : `the nearest is "${nearest}", of ${valid.join(", ")}`;
}
