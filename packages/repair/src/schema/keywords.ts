// Fixes the values of JSON Schema keywords, such as `bool` as a type, a bound in a string, `[]` for an
// object, or the forms of draft-03 and draft-04.

import {
  mapMembers,
  mapShared,
  mapSubschemas,
  own,
  SCHEMA_LIST_KEYWORDS,
  SCHEMA_MAP_KEYWORDS,
  SINGLE_SCHEMA_KEYWORDS,
} from "@toolpipe/core/internal";
import { isRecord, omit } from "@toolpipe/core/kit";
import { asBoolean, asNumber, asString, Draft, type RawFields } from "../draft.js";
import { pointerSuffix, propertiesOf } from "./read.js";

/**
 * Records a value that had to be removed from a schema, with its JSON Pointer, for
 * `_meta["toolpipe/invalid"]`.
 */
export type KeepInvalid = (pointer: string, value: unknown) => void;

/**
 * Returns what a keyword's value most likely meant: the same value if it is valid, or `undefined` if its
 * meaning is unclear.
 */
type KeywordFixer = (value: unknown) => unknown;

/** JSON Schema's types, each with the names that programming languages have for it. */
const TYPE_NAMES = {
  string: "str text char",
  number: "float double decimal num float32 float64",
  integer: "int long uint int32 int64 bigint",
  boolean: "bool",
  array: "list tuple set",
  object: "dict map hash record",
  null: "none nil nonetype",
};
const TYPES = new Map(
  Object.entries(TYPE_NAMES).flatMap(([type, others]) =>
    [type, ...others.split(" ")].map((name) => [name, type] as const),
  ),
);

function asTypeName(value: unknown): string | undefined {
  // YAML parses an unquoted `type: null` as the value `null`, not as the type's name.
  return value === null || typeof value === "string"
    ? TYPES.get(String(value).trim().toLowerCase())
    : undefined;
}

function asType(value: unknown): unknown {
  const names = typeof value === "string" && value.includes("|") ? value.split("|") : value;
  if (!Array.isArray(names)) return asTypeName(names);
  const types = mapShared<unknown>(names, asTypeName);
  return types.length > 0 && !types.includes(undefined) ? distinct(types) : undefined;
}

function distinct(list: unknown[]): unknown[] {
  const set = new Set(list);
  return set.size === list.length ? list : [...set];
}

/**
 * Whether a value is `[]` or `{}`. PHP writes an empty object as `[]`, and Lua writes an empty list as `{}`.
 */
function isEmpty(value: unknown): boolean {
  return typeof value === "object" && value !== null && Object.keys(value).length === 0;
}

/** Reads a value as a schema. `null` and `[]` mean `{}`, and a type's name means a schema of that type. */
export function asSchema(value: unknown): RawFields | boolean | undefined {
  if (isRecord(value) || typeof value === "boolean") return value;
  if (value === null || isEmpty(value)) return {};
  const type = asType(value);
  return type === undefined ? asBoolean(value) : { type };
}

function asSchemas(value: unknown): unknown {
  if (isEmpty(value)) return undefined;
  const schemas = mapShared<unknown>(Array.isArray(value) ? value : [value], asSchema);
  return schemas.includes(undefined) ? undefined : schemas;
}

/**
 * Reads a map of subschemas, such as `properties`. Some servers send a list instead, in which each item has a
 * `name`.
 */
function asMap(value: unknown): RawFields | undefined {
  if (!Array.isArray(value)) return isRecord(value) ? value : undefined;
  if (!value.every((item) => isRecord(item) && typeof item.name === "string")) return undefined;
  return Object.fromEntries(value.map((item: RawFields) => [item.name, omit(item, "name")]));
}

/** Reads `required`. A lone name becomes a list, but a word such as "true" is a flag and not a name. */
function asNames(value: unknown): unknown {
  if (typeof value === "string") return asBoolean(value) === undefined ? [value] : undefined;
  if (!Array.isArray(value)) return undefined;
  return distinct(
    value.every((name) => typeof name === "string") ? value : value.flatMap((name) => asString(name) ?? []),
  );
}

const numberThat =
  (test: (number: number) => boolean): KeywordFixer =>
  (value) => {
    const number = typeof value === "number" ? value : asNumber(value);
    return number !== undefined && test(number) ? number : undefined;
  };

const SIZES = ["Length", "Items", "Properties", "Contains"].flatMap((what) => [`min${what}`, `max${what}`]);

const FIXERS = new Map(
  (
    [
      [["type"], asType],
      [SINGLE_SCHEMA_KEYWORDS, asSchema],
      [["items"], (value) => (Array.isArray(value) && value.length > 0 ? asSchemas(value) : asSchema(value))],
      [SCHEMA_LIST_KEYWORDS, asSchemas],
      [SCHEMA_MAP_KEYWORDS, asMap],
      [["required"], asNames],
      [["enum"], (value) => (Array.isArray(value) ? value : undefined)],
      [["examples"], (value) => (Array.isArray(value) ? value : [value])],
      [["title", "description", "format", "pattern", "$ref", "$id", "$schema", "$comment"], asString],
      [["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], numberThat(() => true)],
      [["multipleOf"], numberThat((number) => number > 0)],
      [SIZES, numberThat((number) => Number.isInteger(number) && number >= 0)],
      [["uniqueItems", "deprecated", "readOnly", "writeOnly"], asBoolean],
    ] satisfies [string[], KeywordFixer][]
  ).flatMap(([keywords, fix]) => keywords.map((keyword): [string, KeywordFixer] => [keyword, fix])),
);

/**
 * Gives each keyword, at any depth, the kind of value that JSON Schema requires. A keyword that can't be
 * fixed is removed, so an unknown type accepts any value. A valid schema is returned as the same object.
 */
export function repairKeywords(schema: RawFields, keepInvalid: KeepInvalid, pointer = ""): RawFields {
  const draft = new Draft(schema);
  repairBounds(draft);
  for (const [keyword, value] of Object.entries(draft.fields)) {
    const fix = FIXERS.get(keyword);
    if (!fix || value === undefined) continue;
    let meant = value === null ? undefined : fix(value);
    // Such a value is removed without being recorded. A boolean `required` is read by the parent's
    // `repairRequired`.
    const saysNothing =
      value === null || isEmpty(value) || (keyword === "required" && typeof value === "boolean");
    if (meant === undefined && !saysNothing) keepInvalid(`${pointer}/${keyword}`, value);
    if (SCHEMA_MAP_KEYWORDS.includes(keyword) && isRecord(meant)) {
      meant = mapMembers(meant, (member, name) => {
        const subschema = asSchema(member);
        if (subschema === undefined) keepInvalid(pointer + pointerSuffix(keyword, name), member);
        return subschema ?? {};
      });
    }
    draft.set(keyword, meant);
  }
  repairRequired(draft);
  return mapSubschemas(draft.fields, (inner, keyword, key) =>
    repairKeywords(inner, keepInvalid, pointer + pointerSuffix(keyword, key)),
  );
}

/**
 * Converts the exclusive bounds of draft-04, where `exclusiveMinimum: true` is a flag beside `minimum`, to
 * numbers.
 */
function repairBounds(draft: Draft): void {
  for (const [bound, flag] of [
    ["minimum", "exclusiveMinimum"],
    ["maximum", "exclusiveMaximum"],
  ] as const) {
    const isExclusive = draft.fields[flag];
    if (typeof isExclusive !== "boolean") continue;
    draft.set(flag, undefined);
    if (isExclusive) draft.rename(bound, flag);
  }
}

/**
 * Converts the `required: true` that draft-03 puts on a property to an entry in the parent's `required` list.
 */
function repairRequired(draft: Draft): void {
  const properties = propertiesOf(draft.fields);
  const names = Object.keys(properties).filter(
    (name) => (own(properties, name) as RawFields | undefined)?.required === true,
  );
  if (names.length > 0) draft.set("required", distinct([draft.fields.required ?? [], names].flat()));
}
