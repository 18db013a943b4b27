import { literalAt, mapMembers, mapShared } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";

/** Makes a number's digits a string that nobody else would send, for as long as it passes through `JSON`. */
const MARK = `toolpipe-digits-${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d[\\d.eE+-]*)"`, "g");

/**
 * Readies a value for another's serialiser, whose output then goes through `unmarkDigits`. Gives the value itself
 * if it has no such number.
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

export function unmarkDigits(json: string): string {
  return json.includes(MARK) ? json.replace(MARKED, "$1") : json;
}
