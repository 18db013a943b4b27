// This folder handles JSON without losing anything: numbers keep digits that a double can't hold, and
// unchanged values are reused and never mutated. This file has the basic tests, comparisons and maps.

import { tryOr } from "../basics/try-or.js";
import { carryLiterals } from "./digits.js";

// Results are parsed JSON, where `__proto__` is an ordinary key. Objects are therefore built by spreading and
// with `Object.fromEntries`, never by assigning to a key that came from outside.

/** Whether a value is an object, and neither `null` nor an array. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function asString(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

/** Reads a field of the object itself, never of its prototype. */
export function own(object: Record<string, unknown>, key: string): unknown {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

/** The keys that `JSON.stringify` would write. */
export function keysOf(object: Record<string, unknown>): string[] {
  return Object.keys(object).filter((key) => object[key] !== undefined);
}

/** Returns a copy without one key, or the object itself if it doesn't have that key. */
export function omit<T extends object>(object: T, key: string): T {
  if (!Object.hasOwn(object, key)) return object;
  const { [key]: _, ...rest } = object as Record<string, unknown>;
  return rest as T;
}

/** Maps an array, and returns the same array if no item has changed. */
export function mapShared<T>(items: T[], map: (item: T, index: number) => T): T[] {
  const mapped = items.map(map);
  if (mapped.every((item, index) => Object.is(item, items[index]))) return items;
  return carryLiterals(items, mapped);
}

/** Maps an object's members, and returns the same object if none has changed. */
export function mapMembers(
  object: Record<string, unknown>,
  map: (value: unknown, key: string) => unknown,
): Record<string, unknown> {
  let changes: [string, unknown][] | undefined;
  for (const key of Object.keys(object)) {
    const value = object[key];
    const mapped = map(value, key);
    if (Object.is(mapped, value)) continue;
    changes ??= [];
    changes.push([key, mapped]);
  }
  return changes ? carryLiterals(object, { ...object, ...Object.fromEntries(changes) }) : object;
}

/** Whether two values are the same as JSON, whatever the order of their keys. */
export function jsonEqual(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  const [a, b] = [serialisable(left), serialisable(right)];
  if (Array.isArray(a)) {
    return Array.isArray(b) && a.length === b.length && a.every((item, index) => jsonEqual(item, b[index]));
  }
  if (!isRecord(a) || !isRecord(b)) return a === b;
  const keys = keysOf(a);
  return keys.every((key) => jsonEqual(a[key], own(b, key))) && keys.length === keysOf(b).length;
}

/** A deep copy of the arrays and objects in a value. Strings are shared, so large base64 costs nothing. */
export function copyJson<T>(value: T): T {
  if (Array.isArray(value)) return value.map(copyJson) as T;
  if (!isRecord(value) || hasToJson(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copyJson(item)])) as T;
}

/**
 * Maps every string in a value, except keys. For an object's member, `map` also gets that object and the key.
 * Unchanged objects are reused, and numbers keep their exact digits.
 */
export function mapStrings(
  value: unknown,
  map: (text: string, parent?: Record<string, unknown>, key?: string) => string,
): unknown {
  if (typeof value === "string") return map(value);
  if (Array.isArray(value)) return mapShared(value, (item) => mapStrings(item, map));
  if (!isRecord(value) || hasToJson(value)) return value;
  return mapMembers(value, (item, key) =>
    typeof item === "string" ? map(item, value, key) : mapStrings(item, map),
  );
}

/** Parses JSON text; `undefined` if it is invalid. */
export function parseJson(text: string): unknown {
  return tryOr(() => JSON.parse(text), undefined);
}

export function hasToJson(value: unknown): value is { toJSON(): unknown } {
  return isRecord(value) && typeof value.toJSON === "function";
}

/**
 * Converts a value as `JSON.stringify` would. On a server, results are not serialised yet, and may hold a
 * `Date` or `NaN`.
 */
export function serialisable(value: unknown): unknown {
  if (typeof value === "number") return Number.isFinite(value) ? value : null;
  return hasToJson(value) ? value.toJSON() : value;
}

/**
 * The deepest nesting accepted in JSON that is parsed from a text. `JSON.parse` reads any depth, but
 * `JSON.stringify` and schema validators overflow the stack, and the proxy refuses a message that is nested
 * 1,000 deep.
 */
const MAX_DEPTH = 500;

export function isTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return false;
  const members = Array.isArray(value) ? value : Object.values(value);
  return depth === MAX_DEPTH || members.some((member) => isTooDeep(member, depth + 1));
}

/**
 * Runs `walk`, and returns `undefined` if it overflows the stack because `value` is nested too deep. Such a
 * value can't be sent anyway.
 */
export function unlessTooDeep<T>(value: unknown, walk: () => T): T | undefined {
  try {
    return walk();
  } catch (error) {
    if (error instanceof RangeError && isTooDeep(value)) return undefined;
    throw error;
  }
}
