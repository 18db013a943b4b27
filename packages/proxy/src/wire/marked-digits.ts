// Carries numbers that a double can't hold through a serialiser that would round them. They are replaced by
// marked strings beforehand, and restored in the JSON text afterwards.

import { literalAt, mapMembers, mapShared } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";

/** The prefix of a string that holds a number's digits. It is random, so that no real string has it. */
const MARK = `toolpipe-digits-${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d[\\d.eE+-]*)"`, "g");

/**
 * Replaces each number that was rounded when it was parsed with a marked string of its original digits.
 * Serialise the result with any JSON serialiser, and pass the text to `unmarkDigits`. Returns the value
 * itself if it has no such number.
 */
export function markDigits(value: unknown): unknown {
  function mark(item: unknown, holder: object, key: string | number): unknown {
    if (typeof item === "number") {
      const literal = literalAt(holder, key);
      return literal ? MARK + literal : item;
    }
    if (Array.isArray(item)) return mapShared(item, (each, index) => mark(each, item, index));
    if (!isRecord(item) || typeof item.toJSON === "function") return item;
    return mapMembers(item, (member, name) => mark(member, item, name));
  }
  return mark(value, {}, "");
}

/** Turns the strings that `markDigits` made back into number literals, in JSON text. */
export function unmarkDigits(json: string): string {
  return json.includes(MARK) ? json.replace(MARKED, "$1") : json;
}
