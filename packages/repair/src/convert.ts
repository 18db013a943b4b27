import { diff } from "@toolpipe/core";
import { mapMembers, mapShared, own, patternOf } from "@toolpipe/core/internal";
import { inexactNumbers, isRecord, jsonIn } from "@toolpipe/core/kit";
import type { Fields } from "./draft.js";
import { listAt, propertiesOf, requiredOf } from "./schema/read.js";
import { itemsOf } from "./schema/tuples.js";
import type { Checker } from "./schema/validator.js";

const LIKE_JSON = /^\s*(?:[[{"`]|(?:-?\d[\d.eE+-]*|true|false|null)\s*$)/;
/** Keeps a cyclic value from being searched for ever. */
const MAX_DEPTH = 500;

/** Whether a value has a `null` in it, or a string that may be JSON. */
export function hasCandidate(value: unknown, depth = 0): boolean {
  if (typeof value === "string") return LIKE_JSON.test(value);
  if (typeof value !== "object") return false;
  return (
    value === null ||
    depth === MAX_DEPTH ||
    Object.values(value).some((item) => hasCandidate(item, depth + 1))
  );
}

/** Converts the values in one call's arguments that fail their part of the schema. */
export class Converter {
  readonly #checker: Checker;
  readonly #dropsNulls: boolean;
  #nullDropper: Converter | undefined;
  /** The arms of a recursive union all lead to the same values. */
  readonly #done = new Map<Fields, Map<unknown, unknown>>();

  constructor(checker: Checker, dropsNulls: boolean) {
    this.#checker = checker;
    this.#dropsNulls = dropsNulls;
  }

  /** The value itself if it fits, or if nothing can be done. */
  convert(value: unknown, schema: unknown): unknown {
    if (!isRecord(schema) || value === null || !hasCandidate(value)) return value;
    const done = this.#done.get(schema) ?? new Map<unknown, unknown>();
    this.#done.set(schema, done);
    // It is noted first, for a reference that leads back to itself.
    if (!done.has(value)) done.set(value, value).set(value, this.#convertAnew(value, schema));
    return done.get(value);
  }

  #convertAnew(value: unknown, schema: Fields): unknown {
    const fits = this.#fits(value, schema);
    if (typeof value === "string") return fits === false ? this.#fromText(value, schema) : value;
    if (fits) return value;
    let converted: unknown = Array.isArray(value)
      ? this.#items(value, schema)
      : this.#members(value as Fields, schema);
    for (const part of [this.#checker.references.targetOf(schema), ...listAt(schema, "allOf")])
      converted = this.convert(converted, part);
    for (const keyword of ["anyOf", "oneOf"]) converted = this.#byArms(converted, listAt(schema, keyword));
    const holds = schema.if === undefined ? undefined : this.#fits(converted, schema.if);
    return holds === undefined ? converted : this.convert(converted, holds ? schema.then : schema.else);
  }

  #fromText(text: string, schema: Fields): unknown {
    const json = jsonIn(text);
    // A server may round a number that a double can't hold, and then act on another id.
    if (!json || inexactNumbers(json.source).length > 0) return text;
    const parsed = this.convert(json.value, schema);
    // Quotation marks may be part of a text, unless they are round an object or array that was encoded twice.
    if (typeof json.value === "string" && (typeof parsed !== "object" || parsed === null)) return text;
    return this.#fitsButForNulls(parsed, schema) ? parsed : text;
  }

  #items(items: unknown[], schema: Fields): unknown[] {
    const { first, rest } = itemsOf(schema);
    return mapShared(items, (item, index) => this.convert(item, first[index] ?? rest));
  }

  #members(object: Fields, schema: Fields): Fields {
    const required = requiredOf(schema);
    const patterns = Object.entries(isRecord(schema.patternProperties) ? schema.patternProperties : {});
    const leftOut: string[] = [];
    const converted = mapMembers(object, (value, name) => {
      const rule =
        own(propertiesOf(schema), name) ??
        patterns.find(([pattern]) => patternOf(pattern)?.test(name) ?? true)?.[1] ??
        schema.additionalProperties;
      const isLeftOut =
        this.#dropsNulls && value === null && !required.includes(name) && this.#fits(null, rule) === false;
      if (isLeftOut) leftOut.push(name);
      return isLeftOut ? undefined : this.convert(value, rule);
    });
    // A member that is left out counts as a change, so these are deleted from a copy.
    for (const name of leftOut) delete converted[name];
    return converted;
  }

  /** Where arms call for different conversions, one counts only if each of the others makes it too. */
  #byArms(value: unknown, arms: unknown[]): unknown {
    if (arms.some((arm) => this.#fits(value, arm) !== false)) return value;
    const readings = arms
      .map((arm) => ({ arm, converted: this.convert(value, arm) }))
      .filter(({ arm, converted }) => converted !== value && this.#fitsButForNulls(converted, arm))
      .map(({ converted }) => converted);
    if (readings.length < 2) return readings[0] ?? value;
    const changes = readings.map((each) => new Set(diff(value, each).map(({ kind, path }) => kind + path)));
    const least = changes.reduce((fewest, each) => (each.size < fewest.size ? each : fewest));
    const isShared = changes.every((each) => [...least].every((change) => each.has(change)));
    return isShared ? readings[changes.indexOf(least)] : value;
  }

  /** A `null` that is left for the server to judge doesn't cost the values beside it their conversion. */
  #fitsButForNulls(value: unknown, schema: unknown): boolean | undefined {
    const fits = this.#fits(value, schema);
    if (fits !== false || this.#dropsNulls || typeof value !== "object") return fits;
    this.#nullDropper ??= new Converter(this.#checker, true);
    return this.#fits(this.#nullDropper.convert(value, schema), schema);
  }

  /** `undefined` if it can't be told. */
  #fits(value: unknown, schema: unknown): boolean | undefined {
    if (!isRecord(schema)) return schema !== false;
    return this.#checker.validatorOf(schema)?.(value);
  }
}
