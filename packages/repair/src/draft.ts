// The building blocks of every repair in this package: a copy-on-write wrapper for the object that is being
// repaired, and lenient conversions of scalars.

import { INVALID_KEY } from "@toolpipe/core/internal";
import { isRecord, omit } from "@toolpipe/core/kit";

/** A JSON object whose fields have not been validated. */
export type RawFields = Record<string, unknown>;

/**
 * An object that is being repaired. Changes are made to a copy, so the input is never mutated and a valid
 * input stays the same object. Values that have to be removed are collected, and `finish` writes them to
 * `_meta["toolpipe/invalid"]`, so that nothing is lost silently.
 */
export class Draft {
  fields: RawFields;
  #invalid: RawFields | undefined;

  constructor(fields: RawFields) {
    this.fields = fields;
  }

  /** Sets a field; `undefined` removes it. */
  set(key: string, value: unknown): void {
    if (Object.is(this.fields[key], value)) return;
    this.fields = value === undefined ? omit(this.fields, key) : { ...this.fields, [key]: value };
  }

  /** Moves a misspelt field to its right name, unless that name already has a value other than `null`. */
  rename(from: string, to: string): void {
    const value = this.fields[from];
    if (value === undefined || (this.fields[to] ?? undefined) !== undefined) return;
    this.set(from, undefined);
    this.set(to, value);
  }

  /** Sets a block's `type`. If the block had a different type, that is recorded as invalid. */
  setType(type: string): void {
    const given = this.fields.type ?? type;
    if (given !== type) this.keepInvalid("type", given);
    this.set("type", type);
  }

  /** Records a value that had to be removed, under the path where it was, for `_meta["toolpipe/invalid"]`. */
  keepInvalid(path: string, value: unknown): void {
    this.#invalid = { ...this.#invalid, [path]: value };
  }

  /**
   * Replaces an optional field with what `fix` returns for it. A `null` is simply removed. If `fix` returns
   * `undefined`, the field is removed and its value is recorded as invalid.
   */
  repairOptional(key: string, fix: (value: unknown) => unknown): void {
    const value = this.fields[key];
    if (value === undefined) return;
    const repaired = value === null ? undefined : fix(value);
    if (repaired === undefined && value !== null) this.keepInvalid(key, value);
    this.set(key, repaired);
  }

  /** Returns the repaired object, with a valid `_meta` that includes the values recorded as invalid. */
  finish(): RawFields {
    // Python's models name the field `meta`, and servers often serialise them without the alias `_meta`.
    if (isRecord(this.fields.meta) || this.fields.meta === null) this.rename("meta", "_meta");
    this.repairOptional("_meta", asRecord);
    if (!this.#invalid) return this.fields;
    const meta = asRecord(this.fields._meta);
    const earlier = meta?.[INVALID_KEY];
    // Values that an earlier repair recorded stay. If that key holds anything but an object, that is recorded
    // too.
    const kept = {
      ...(earlier === undefined || isRecord(earlier) ? earlier : { [INVALID_KEY]: earlier }),
      ...this.#invalid,
    };
    return { ...this.fields, _meta: { ...meta, [INVALID_KEY]: kept } };
  }
}

function asRecord(value: unknown): RawFields | undefined {
  return isRecord(value) ? value : undefined;
}

/** Removes the properties that are `null`. Returns the same object if there are none. */
export function withoutNulls(fields: RawFields): RawFields {
  return Object.keys(fields)
    .filter((key) => fields[key] === null)
    .reduce(omit, fields);
}

/**
 * Converts a scalar or a `URL` to a string. Lone surrogates become U+FFFD, because model APIs refuse them.
 */
export function asString(value: unknown): string | undefined {
  if (typeof value === "string") return value.toWellFormed();
  if (value instanceof URL) return value.href;
  return ["number", "boolean", "bigint"].includes(typeof value) ? String(value) : undefined;
}

export function asBoolean(value: unknown): boolean | undefined {
  const word = ["string", "number", "boolean"].includes(typeof value)
    ? String(value).trim().toLowerCase()
    : "";
  return word === "true" || word === "1" ? true : word === "false" || word === "0" ? false : undefined;
}

export function asNumber(value: unknown): number | undefined {
  const number = typeof value === "string" && /^\s*-?\d+(?:\.\d+)?\s*$/.test(value) ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : undefined;
}
