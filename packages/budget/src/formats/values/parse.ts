// Parses a range of a text as JSON, strictly or with tolerance for common deviations.

import { MAX_OBJECTS } from "../../query/jobs.js";
import { occurrences } from "../../text/counts.js";
import { replaceOutsideStrings } from "../../text/json-cursor.js";
import type { OffsetRange } from "../../text/range.js";

export interface JsonValue extends OffsetRange {
  value: unknown;
  /** Whether its text is valid JSON only after `toStrictJson`. */
  isNonStandard: boolean;
}

const OFF_SPEC = /"|NaN|-?Infinity|,(?=\s*[\]}])|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g;

/**
 * Fixes the deviations from JSON that Python writes and people type. `NaN` and `Infinity` become `null`, and
 * comments and trailing commas are removed.
 */
export function toStrictJson(json: string): string {
  return replaceOutsideStrings(json, OFF_SPEC, (found) => (/^[-NI]/.test(found) ? "null" : ""));
}

/** An upper bound on the objects and arrays in some JSON. */
export function containersIn(json: string): number {
  return occurrences(json, "{") + occurrences(json, "[");
}

/**
 * Returns the value, or the syntax error. It throws for JSON that has too many objects, because `JSON.parse`
 * can't be interrupted, and takes minutes for ten million.
 */
export function parseStrictly(text: string, { start, end }: OffsetRange): JsonValue | { error: string } {
  if (end - start > MAX_OBJECTS * 2 && containersIn(text.slice(start, end)) > MAX_OBJECTS)
    throw new RangeError(`It has over ${MAX_OBJECTS} objects and arrays`);
  try {
    return { start, end, value: JSON.parse(text.slice(start, end)), isNonStandard: false };
  } catch (error) {
    return { error: (error as Error).message };
  }
}

export function parseLeniently(text: string, range: OffsetRange): JsonValue | { error: string } {
  const strict = parseStrictly(text, range);
  if ("value" in strict) return strict;
  const written = text.slice(range.start, range.end);
  const json = toStrictJson(written);
  const second = json !== written && parseStrictly(json, { start: 0, end: json.length });
  return second && "value" in second ? { ...range, value: second.value, isNonStandard: true } : strict;
}
