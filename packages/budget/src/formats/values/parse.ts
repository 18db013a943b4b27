import { MAX_OBJECTS } from "../../query/jobs.js";
import { occurrences } from "../../text/counts.js";
import { replaceOutsideStrings } from "../../text/json-cursor.js";
import type { Stretch } from "../../text/stretch.js";

export interface JsonValue extends Stretch {
  value: unknown;
  /** Whether its text is JSON only once it is `mended`. */
  isMended: boolean;
}

const OFF_SPEC = /"|NaN|-?Infinity|,(?=\s*[\]}])|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g;

/** Makes JSON of what Python writes and people type: `NaN`, `Infinity`, comments and trailing commas. */
export function mended(json: string): string {
  return replaceOutsideStrings(json, OFF_SPEC, (found) => (/^[-NI]/.test(found) ? "null" : ""));
}

/** At most how many objects and arrays some JSON has. */
export function containersIn(json: string): number {
  return occurrences(json, "{") + occurrences(json, "[");
}

/** Throws for JSON that has too many objects. `JSON.parse` can't be stopped, and takes minutes for ten million. */
export function parseStrictly(text: string, { start, end }: Stretch): JsonValue | { error: string } {
  if (end - start > MAX_OBJECTS * 2 && containersIn(text.slice(start, end)) > MAX_OBJECTS)
    throw new RangeError(`It has over ${MAX_OBJECTS} objects and arrays`);
  try {
    return { start, end, value: JSON.parse(text.slice(start, end)), isMended: false };
  } catch (error) {
    return { error: (error as Error).message };
  }
}

export function parseLeniently(text: string, stretch: Stretch): JsonValue | { error: string } {
  const strict = parseStrictly(text, stretch);
  if ("value" in strict) return strict;
  const written = text.slice(stretch.start, stretch.end);
  const json = mended(written);
  const second = json !== written && parseStrictly(json, { start: 0, end: json.length });
  return second && "value" in second ? { ...stretch, value: second.value, isMended: true } : strict;
}
