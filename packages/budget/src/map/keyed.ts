// Guesses whether objects are keyed by ids, as in `{"U1": …, "U2": …}`. The map of a result describes such an
// object as a list of entries, and not as a record with a path for every key.
import { isRecord } from "@toolpipe/core/kit";
import { countsOf } from "../text/counts.js";
import { sampleFrom } from "./sample.js";
import { NumberWithLiteral } from "./scalars.js";

const LIKE_AN_ID = /\d|[/@.:]/;
const SAMPLES = 50;

/** `columns` has, for each key that occurs in these `count` objects, the values under that key. */
export function areKeyedByIds(columns: Map<string, unknown[]>, count: number): boolean {
  if (columns.size < 3) return false;
  const entries = [...columns];
  const sample = sampleFrom(entries, SAMPLES);
  const values = sample.map(([, [value]]) => value).filter((value) => value !== null);
  const kind = usualKind(values);
  if (values.filter((value) => valueKindOf(value) === kind).length < values.length * 0.85) return false;
  const hasIds = sample.filter(([key]) => LIKE_AN_ID.test(key)).length >= sample.length * 0.8;

  if (count > 1) {
    // `rare` counts the members whose key is in at most a fifth of the objects, or in only one.
    const members = entries.reduce((sum, [, column]) => sum + column.length, 0);
    const rare = entries.reduce(
      (sum, [, { length }]) => sum + (length <= Math.max(count / 5, 1) ? length : 0),
      0,
    );
    // The keys are ids if each object has its own keys, or if all have the same long run of id-like keys,
    // such as dates.
    return columns.size >= 50
      ? hasIds || rare * 2 >= members
      : columns.size >= 10 && hasIds && rare * 2 >= members;
  }
  // For a single object, the weaker the other evidence is, the more keys it takes.
  if (kind === "object" && areAlike(values.filter(isRecord))) return hasIds || columns.size >= 8;
  return columns.size >= (hasIds ? 12 : kind === "array" ? 40 : 150);
}

export function valueKindOf(value: unknown): string {
  return Array.isArray(value)
    ? "array"
    : isRecord(value) && !(value instanceof NumberWithLiteral)
      ? "object"
      : "scalar";
}

export function usualKind(values: unknown[]): string | undefined {
  return [...countsOf(values.map(valueKindOf))].sort(([, a], [, b]) => b - a)[0]?.[0];
}

/** Whether the objects mostly share their keys. */
function areAlike(objects: Record<string, unknown>[]): boolean {
  const keys = objects.flatMap((object) => Object.keys(object));
  return new Set(keys).size <= (keys.length / objects.length) * 3.5 && new Set(keys).size * 2 <= keys.length;
}
