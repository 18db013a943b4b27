// Converts arguments that a host has sent as strings (`"4"`, `"true"`, `"null"`, `"[1]"`) to the JSON that
// they hold, at any depth, where the tool's schema calls for it. Nothing is guessed: `"007"`, `"yes"` and
// `""` stay.

import { diff } from "@toolpipe/core";
import { mapMembers, mapShared, own, patternOf } from "@toolpipe/core/internal";
import { inexactNumbers, isRecord, jsonIn } from "@toolpipe/core/kit";
import type { RawFields } from "./draft.js";
import { listAt, propertiesOf, requiredOf } from "./schema/read.js";
import { itemSchemasOf } from "./schema/tuples.js";
import type { SchemaChecker } from "./schema/validator.js";

const LIKE_JSON = /^\s*(?:[[{"`]|(?:-?\d[\d.eE+-]*|true|false|null)\s*$)/;
/** Stops the search of a cyclic value, which would otherwise never end. */
const MAX_DEPTH = 500;

/** Whether a value contains anything that might be converted: a `null`, or a string that looks like JSON. */
export function mayBeConvertible(value: unknown, depth = 0): boolean {
  if (typeof value === "string") return LIKE_JSON.test(value);
  if (typeof value !== "object") return false;
  return (
    value === null ||
    depth === MAX_DEPTH ||
    Object.values(value).some((item) => mayBeConvertible(item, depth + 1))
  );
}

/**
 * Converts the values in one call's arguments that fail their subschema. With `dropsNulls`, it also removes
 * each optional property that is `null` where its schema allows no `null`.
 */
export class ArgumentConverter {
  readonly #checker: SchemaChecker;
  readonly #dropsNulls: boolean;
  #nullDropper: ArgumentConverter | undefined;
  /**
   * The conversions made so far, by schema and value. The arms (alternatives) of a recursive union all lead
   * to the same values, which would otherwise be converted again and again.
   */
  readonly #cache = new Map<RawFields, Map<unknown, unknown>>();

  constructor(checker: SchemaChecker, dropsNulls: boolean) {
    this.#checker = checker;
    this.#dropsNulls = dropsNulls;
  }

  /** Returns the converted value, or the same value if it already fits the schema or can't be converted. */
  convert(value: unknown, schema: unknown): unknown {
    if (!isRecord(schema) || value === null || !mayBeConvertible(value)) return value;
    const cached = this.#cache.get(schema) ?? new Map<unknown, unknown>();
    this.#cache.set(schema, cached);
    // The unconverted value is cached first, so that a `$ref` that leads back to itself doesn't recurse for
    // ever.
    if (!cached.has(value)) cached.set(value, value).set(value, this.#convertUncached(value, schema));
    return cached.get(value);
  }

  #convertUncached(value: unknown, schema: RawFields): unknown {
    const fits = this.#fits(value, schema);
    if (typeof value === "string") return fits === false ? this.#convertString(value, schema) : value;
    if (fits) return value;
    let converted: unknown = Array.isArray(value)
      ? this.#convertItems(value, schema)
      : this.#convertProperties(value as RawFields, schema);
    for (const part of [this.#checker.references.targetOf(schema), ...listAt(schema, "allOf")])
      converted = this.convert(converted, part);
    for (const keyword of ["anyOf", "oneOf"])
      converted = this.#convertForUnion(converted, listAt(schema, keyword));
    const holds = schema.if === undefined ? undefined : this.#fits(converted, schema.if);
    return holds === undefined ? converted : this.convert(converted, holds ? schema.then : schema.else);
  }

  #convertString(text: string, schema: RawFields): unknown {
    const json = jsonIn(text);
    // The string stays if it has a number that a double can't hold. The server might round that number, and
    // then act on another id.
    if (!json || inexactNumbers(json.source).length > 0) return text;
    const parsed = this.convert(json.value, schema);
    // Quotation marks may be part of the text, so they are removed only from an object or array that was
    // encoded twice.
    if (typeof json.value === "string" && (typeof parsed !== "object" || parsed === null)) return text;
    return this.#fitsIgnoringNulls(parsed, schema) ? parsed : text;
  }

  #convertItems(items: unknown[], schema: RawFields): unknown[] {
    const { first, rest } = itemSchemasOf(schema);
    return mapShared(items, (item, index) => this.convert(item, first[index] ?? rest));
  }

  #convertProperties(object: RawFields, schema: RawFields): RawFields {
    const required = requiredOf(schema);
    const patterns = Object.entries(isRecord(schema.patternProperties) ? schema.patternProperties : {});
    const leftOut: string[] = [];
    const converted = mapMembers(object, (value, name) => {
      const rule =
        own(propertiesOf(schema), name) ??
        // A pattern that can't be compiled counts as matching.
        patterns.find(([pattern]) => patternOf(pattern)?.test(name) ?? true)?.[1] ??
        schema.additionalProperties;
      const isLeftOut =
        this.#dropsNulls && value === null && !required.includes(name) && this.#fits(null, rule) === false;
      if (isLeftOut) leftOut.push(name);
      return isLeftOut ? undefined : this.convert(value, rule);
    });
    // Returning `undefined` above counts as a change, so `converted` is a copy and the caller's object is not
    // mutated.
    for (const name of leftOut) delete converted[name];
    return converted;
  }

  /**
   * Converts a value that fits no arm of a union. If the arms call for different conversions, the smallest is
   * used, and only if every other one includes it. Otherwise the value is ambiguous and stays as it is.
   */
  #convertForUnion(value: unknown, arms: unknown[]): unknown {
    if (arms.some((arm) => this.#fits(value, arm) !== false)) return value;
    const conversions = arms
      .map((arm) => ({ arm, converted: this.convert(value, arm) }))
      .filter(({ arm, converted }) => converted !== value && this.#fitsIgnoringNulls(converted, arm))
      .map(({ converted }) => converted);
    if (conversions.length < 2) return conversions[0] ?? value;
    const changes = conversions.map(
      (each) => new Set(diff(value, each).map(({ kind, path }) => kind + path)),
    );
    const least = changes.reduce((fewest, each) => (each.size < fewest.size ? each : fewest));
    const isShared = changes.every((each) => [...least].every((change) => each.has(change)));
    return isShared ? conversions[changes.indexOf(least)] : value;
  }

  /**
   * Whether a value fits once its disallowed optional `null`s are ignored. Those are left for the server to
   * judge, and must not prevent the conversion of the values beside them.
   */
  #fitsIgnoringNulls(value: unknown, schema: unknown): boolean | undefined {
    const fits = this.#fits(value, schema);
    if (fits !== false || this.#dropsNulls || typeof value !== "object") return fits;
    this.#nullDropper ??= new ArgumentConverter(this.#checker, true);
    return this.#fits(this.#nullDropper.convert(value, schema), schema);
  }

  /** Whether a value fits a subschema, or `undefined` if the validator can't decide. */
  #fits(value: unknown, schema: unknown): boolean | undefined {
    if (!isRecord(schema)) return schema !== false;
    return this.#checker.validatorOf(schema)?.(value);
  }
}
