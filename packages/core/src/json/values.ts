import { tryOr } from "../basics/try-or.js";
import { carryLiterals } from "./digits.js";

// Results are parsed JSON, where `__proto__` is an ordinary key. Objects are therefore built by spreading and
// with `Object.fromEntries`, never by assigning to a key that came from outside.

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function asString(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

/** A field of the object itself, never of its prototype. */
export function own(object: Record<string, unknown>, key: string): unknown {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

/** The keys that `JSON.stringify` would write. */
export function keysOf(object: Record<string, unknown>): string[] {
  return Object.keys(object).filter((key) => object[key] !== undefined);
}

/** A copy without one key, or the object itself if it has none such. */
export function omit<T extends object>(object: T, key: string): T {
  if (!Object.hasOwn(object, key)) return object;
  const { [key]: _, ...rest } = object as Record<string, unknown>;
  return rest as T;
}

/** Maps an array, and gives the array itself if no item changed. */
export function mapShared<T>(items: T[], map: (item: T, index: number) => T): T[] {
  const mapped = items.map(map);
  if (mapped.every((item, index) => Object.is(item, items[index]))) return items;
  return carryLiterals(items, mapped);
}

/** Maps an object's members, and gives the object itself if none changed. */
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

/** A deep copy of the arrays and objects in a value. Strings, and so payloads, are shared. */
export function copyJson<T>(value: T): T {
  if (Array.isArray(value)) return value.map(copyJson) as T;
  if (!isRecord(value) || hasToJson(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copyJson(item)])) as T;
}

/** Maps every string in a value, given with the object and key that hold it. What didn't change is shared. */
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

/** Parses JSON text; `undefined` if it is none. */
export function parseJson(text: string): unknown {
  return tryOr(() => JSON.parse(text), undefined);
}

export function hasToJson(value: unknown): value is { toJSON(): unknown } {
  return isRecord(value) && typeof value.toJSON === "function";
}

/** On a server, results are not serialised yet, and may hold a `Date` or `NaN`. */
export function serialisable(value: unknown): unknown {
  if (typeof value === "number") return Number.isFinite(value) ? value : null;
  return hasToJson(value) ? value.toJSON() : value;
}

/**
 * The deepest JSON that is taken out of a text. `JSON.parse` reads any depth, but neither `JSON.stringify` nor a
 * schema's validator can then walk it, and a proxy refuses a message that is nested 1,000 deep.
 */
const MAX_DEPTH = 500;

export function isTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return false;
  const members = Array.isArray(value) ? value : Object.values(value);
  return depth === MAX_DEPTH || members.some((member) => isTooDeep(member, depth + 1));
}

/** Runs what walks a value; `undefined` if that is nested too deep for it. Such a value can't be sent on either. */
export function unlessTooDeep<T>(value: unknown, walk: () => T): T | undefined {
  try {
    return walk();
  } catch (error) {
    if (error instanceof RangeError && isTooDeep(value)) return undefined;
    throw error;
  }
}
