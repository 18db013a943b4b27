// Detects the numbers in JSON text that lose digits when they are parsed into doubles. A "literal" is a
// number as the text has it.

import { literalAt } from "./digits.js";
import { fingerprint } from "./fingerprint.js";
import { endOfString } from "./text.js";

/** A quick test for whether JSON text may have a number that a double can't hold. It rules out most text. */
export function mayBeInexact(json: string): boolean {
  return /[\d.]{16}|\d[eE][+-]?\d{3}/.test(json);
}

/**
 * The number literals in valid JSON text that `JSON.parse` can't be trusted to keep: integers past 2^53, and
 * decimals with more digits or a larger exponent than a double holds.
 */
export function inexactNumbers(json: string): string[] {
  return [...eachInexactNumber(json)];
}

function* eachInexactNumber(json: string): Generator<string> {
  if (!mayBeInexact(json)) return;
  const token = /"|-?\d[\d.eE+-]*/g;
  for (let match = token.exec(json); match; match = token.exec(json)) {
    if (match[0] === '"') token.lastIndex = endOfString(json, match.index);
    else if (isInexact(match[0])) yield match[0];
  }
}

export function isInexact(literal: string): boolean {
  return /^-?\d\d*$/.test(literal) ? !Number.isSafeInteger(Number(literal)) : changesWhenPrinted(literal);
}

/**
 * Whether parsing and printing a literal changes its digits. A server that has already rounded a number sends
 * digits that don't change.
 */
function changesWhenPrinted(literal: string): boolean {
  return significantDigits(literal) !== significantDigits(String(Number(literal)));
}

function significantDigits(literal: string): string {
  const digits = literal.replace(/[eE].*|[-.]/g, "");
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return digits.slice(0, end).replace(/^0+/, "");
}

/**
 * Compares JSON text with a value that is equal to it as doubles, and says whether either has digits that the
 * other lacks. The literals are compared by a checksum, which needs no memory and doesn't depend on the order
 * of keys.
 */
export function compareDigits(json: string, value: unknown): { textHasMore: boolean; valueHasMore: boolean } {
  let inText = 0;
  for (const literal of eachInexactNumber(json)) inText += checksumOf(literal);
  const inValue = checksumOfInexactNumbers(value);
  return {
    textHasMore: inText !== 0 && inText !== inValue,
    valueHasMore: inValue !== 0 && inValue !== inText,
  };
}

/**
 * The sum of the checksums of the literals recorded in a value, at any depth; 0 if no number has more digits
 * than its double.
 */
export function checksumOfInexactNumbers(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  let sum = 0;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    const literal = literalAt(value, key);
    sum += literal === undefined ? checksumOfInexactNumbers(Reflect.get(value, key)) : checksumOf(literal);
  }
  return sum;
}

/**
 * A literal's checksum, or 0 if it has no more digits than its double. It is small enough that sums stay
 * exact.
 */
function checksumOf(literal: string): number {
  return changesWhenPrinted(literal)
    ? 1 + (fingerprint(literal, 0, literal.length, literal.length) % 2 ** 26)
    : 0;
}
