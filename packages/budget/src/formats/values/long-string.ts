import { occurrences } from "../../text/counts.js";
import { memberPath } from "../../text/path.js";

const MIN_LENGTH = 2000;
/** A larger or deeper object or array is data in its own right, and not just a wrapper around a string. */
const MAX_MEMBERS = 50;
const MAX_DEPTH = 8;

/**
 * Finds the one string that makes up most of some JSON, and its jq path. `root` is the parsed value of
 * `json`.
 */
export function longStringIn(root: unknown, json: string): { text: string; path: string } | undefined {
  function find(value: unknown, path: string, depth: number): { text: string; path: string } | undefined {
    if (typeof value === "string") {
      // The string must be over half of the JSON, where an escape such as \u4e2d counts as one character and
      // not six. The first check is a cheap bound, which assumes that the JSON is all escapes.
      const isMost = (length: number): boolean => value.length * 2 > length;
      const isLong = value.length >= MIN_LENGTH && isMost(json.length / 6);
      return isLong && isMost(json.length - 5 * occurrences(json, "\\u")) ? { text: value, path } : undefined;
    }
    if (typeof value !== "object" || value === null || depth === MAX_DEPTH) return undefined;
    const keys = Array.isArray(value) && value.length > MAX_MEMBERS ? [] : Object.keys(value);
    for (const key of keys.length > MAX_MEMBERS ? [] : keys) {
      const member: unknown = (value as Record<string, unknown>)[key];
      if (typeof member !== "object" && String(member).length < MIN_LENGTH) continue;
      const found = find(member, memberPath(path, Array.isArray(value) ? Number(key) : key), depth + 1);
      if (found) return found;
    }
    return undefined;
  }
  return find(root, ".", 0);
}
