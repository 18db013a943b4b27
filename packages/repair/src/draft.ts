import { INVALID_KEY } from "@toolpipe/core/internal";
import { isRecord, omit } from "@toolpipe/core/kit";

export type Fields = Record<string, unknown>;

/** An object that is being mended. It is copied on the first change, so a sound one stays the same object. */
export class Draft {
  fields: Fields;
  #kept: Fields | undefined;

  constructor(fields: Fields) {
    this.fields = fields;
  }

  /** Sets a field; `undefined` removes it. */
  set(key: string, value: unknown): void {
    if (Object.is(this.fields[key], value)) return;
    this.fields = value === undefined ? omit(this.fields, key) : { ...this.fields, [key]: value };
  }

  /** Moves a misspelt field to its right name, unless a value is there already. */
  rename(from: string, to: string): void {
    const value = this.fields[from];
    if (value === undefined || (this.fields[to] ?? undefined) !== undefined) return;
    this.set(from, undefined);
    this.set(to, value);
  }

  /** Sets a block's type, and keeps the one that it had. */
  setType(type: string): void {
    const given = this.fields.type ?? type;
    if (given !== type) this.keep("type", given);
    this.set("type", type);
  }

  keep(path: string, value: unknown): void {
    this.#kept = { ...this.#kept, [path]: value };
  }

  /** Gives an optional field the value that `mend` makes of it. One that it makes nothing of is kept in `_meta`. */
  optional(key: string, mend: (value: unknown) => unknown): void {
    const value = this.fields[key];
    if (value === undefined) return;
    const mended = value === null ? undefined : mend(value);
    if (mended === undefined && value !== null) this.keep(key, value);
    this.set(key, mended);
  }

  /** The mended object, with a sound `_meta` that has what was kept. */
  finish(): Fields {
    // Python's models call it `meta`, and are often dumped without their aliases.
    if (isRecord(this.fields.meta) || this.fields.meta === null) this.rename("meta", "_meta");
    this.optional("_meta", asRecord);
    if (!this.#kept) return this.fields;
    const meta = asRecord(this.fields._meta);
    const earlier = meta?.[INVALID_KEY];
    const kept = {
      ...(earlier === undefined || isRecord(earlier) ? earlier : { [INVALID_KEY]: earlier }),
      ...this.#kept,
    };
    return { ...this.fields, _meta: { ...meta, [INVALID_KEY]: kept } };
  }
}

function asRecord(value: unknown): Fields | undefined {
  return isRecord(value) ? value : undefined;
}

/** The object itself if no member is `null`. */
export function withoutNulls(fields: Fields): Fields {
  return Object.keys(fields)
    .filter((key) => fields[key] === null)
    .reduce(omit, fields);
}

/** A string without half surrogate pairs, which model APIs refuse, from a string or another scalar. */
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
