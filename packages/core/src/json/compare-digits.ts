import { literalAt } from "./digits.js";
import { fingerprint } from "./fingerprint.js";
import { eachInexactNumber, printsOtherwise } from "./numbers.js";

/**
 * For JSON text and a value that are equal as doubles: whether either has digits that the other lacks. The
 * literals are compared by a checksum, which needs no memory and no common order of keys.
 */
export function compareDigits(json: string, value: unknown): { textHasMore: boolean; valueHasMore: boolean } {
  let inText = 0;
  for (const literal of eachInexactNumber(json)) inText += checksumOf(literal);
  const inValue = checksumOfMembers(value);
  return {
    textHasMore: inText !== 0 && inText !== inValue,
    valueHasMore: inValue !== 0 && inValue !== inText,
  };
}

/** 0 if no number in a value has more digits than its double. */
export function checksumOfMembers(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  let sum = 0;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    const literal = literalAt(value, key);
    sum += literal === undefined ? checksumOfMembers(Reflect.get(value, key)) : checksumOf(literal);
  }
  return sum;
}

/** 0 for a literal that says no more than its double. Small enough that sums stay exact. */
function checksumOf(literal: string): number {
  return printsOtherwise(literal)
    ? 1 + (fingerprint(literal, 0, literal.length, literal.length) % 2 ** 26)
    : 0;
}
