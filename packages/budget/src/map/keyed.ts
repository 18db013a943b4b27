// Whether the keys of objects are ids, so that the objects are lists and not records.
import { isRecord } from "@toolpipe/core/kit";
import { countsOf } from "../text/counts.js";
import { sampleFrom } from "./sample.js";
import { Digits } from "./scalars.js";

const LIKE_AN_ID = /\d|[/@.:]/;
const SAMPLES = 50;

/** `columns` has, for each key of these `count` objects, the values that it holds. */
export function areKeyedByIds(columns: Map<string, unknown[]>, count: number): boolean {
  if (columns.size < 3) return false;
  const entries = [...columns];
  const sample = sampleFrom(entries, SAMPLES);
  const values = sample.map(([, [value]]) => value).filter((value) => value !== null);
  const kind = usualKind(values);
  if (values.filter((value) => kindOf(value) === kind).length < values.length * 0.85) return false;
  const hasIds = sample.filter(([key]) => LIKE_AN_ID.test(key)).length >= sample.length * 0.8;

  if (count > 1) {
    const members = entries.reduce((sum, [, column]) => sum + column.length, 0);
    const rare = entries.reduce(
      (sum, [, { length }]) => sum + (length <= Math.max(count / 5, 1) ? length : 0),
      0,
    );
    // Each object has keys of its own, or all have the same long run of dates.
    return columns.size >= 50
      ? hasIds || rare * 2 >= members
      : columns.size >= 10 && hasIds && rare * 2 >= members;
  }
  if (kind === "object" && areAlike(values.filter(isRecord))) return hasIds || columns.size >= 8;
  return columns.size >= (hasIds ? 12 : kind === "array" ? 40 : 150);
}

export function kindOf(value: unknown): string {
  return Array.isArray(value) ? "array" : isRecord(value) && !(value instanceof Digits) ? "object" : "scalar";
}

export function usualKind(values: unknown[]): string | undefined {
  return [...countsOf(values.map(kindOf))].sort(([, a], [, b]) => b - a)[0]?.[0];
}

function areAlike(objects: Record<string, unknown>[]): boolean {
  const keys = objects.flatMap((object) => Object.keys(object));
  return new Set(keys).size <= (keys.length / objects.length) * 3.5 && new Set(keys).size * 2 <= keys.length;
}
