import { LISTS, MAPS, mapMembers, mapShared, mapSubschemas, own, SINGLES } from "@toolpipe/core/internal";
import { isRecord, omit } from "@toolpipe/core/kit";
import { asBoolean, asNumber, asString, Draft, type Fields } from "../draft.js";
import { propertiesOf, stepsTo } from "./read.js";

/** Takes a value that could not stay, with its JSON Pointer in the schema. */
export type Keep = (pointer: string, value: unknown) => void;

/** What a keyword's value most likely meant: the value itself if it is valid, and `undefined` if it can't be told. */
type Reading = (value: unknown) => unknown;

/** JSON Schema's types, with their names in programming languages. */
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
  // YAML reads an unquoted null as no string.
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

/** PHP writes an empty object as `[]`, and Lua an empty list as `{}`. */
function isEmpty(value: unknown): boolean {
  return typeof value === "object" && value !== null && Object.keys(value).length === 0;
}

export function asSchema(value: unknown): Fields | boolean | undefined {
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

/** Some servers list parameters, each with its name. */
function asMap(value: unknown): Fields | undefined {
  if (!Array.isArray(value)) return isRecord(value) ? value : undefined;
  if (!value.every((item) => isRecord(item) && typeof item.name === "string")) return undefined;
  return Object.fromEntries(value.map((item: Fields) => [item.name, omit(item, "name")]));
}

function asNames(value: unknown): unknown {
  if (typeof value === "string") return asBoolean(value) === undefined ? [value] : undefined;
  if (!Array.isArray(value)) return undefined;
  return distinct(
    value.every((name) => typeof name === "string") ? value : value.flatMap((name) => asString(name) ?? []),
  );
}

const numberThat =
  (test: (number: number) => boolean): Reading =>
  (value) => {
    const number = typeof value === "number" ? value : asNumber(value);
    return number !== undefined && test(number) ? number : undefined;
  };

const SIZES = ["Length", "Items", "Properties", "Contains"].flatMap((what) => [`min${what}`, `max${what}`]);

const READINGS = new Map(
  (
    [
      [["type"], asType],
      [SINGLES, asSchema],
      [["items"], (value) => (Array.isArray(value) && value.length > 0 ? asSchemas(value) : asSchema(value))],
      [LISTS, asSchemas],
      [MAPS, asMap],
      [["required"], asNames],
      [["enum"], (value) => (Array.isArray(value) ? value : undefined)],
      [["examples"], (value) => (Array.isArray(value) ? value : [value])],
      [["title", "description", "format", "pattern", "$ref", "$id", "$schema", "$comment"], asString],
      [["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], numberThat(() => true)],
      [["multipleOf"], numberThat((number) => number > 0)],
      [SIZES, numberThat((number) => Number.isInteger(number) && number >= 0)],
      [["uniqueItems", "deprecated", "readOnly", "writeOnly"], asBoolean],
    ] satisfies [string[], Reading][]
  ).flatMap(([keywords, read]) => keywords.map((keyword): [string, Reading] => [keyword, read])),
);

/** Gives each keyword, at any depth, a value of the kind that JSON Schema has for it. A valid schema comes back as it is. */
export function mendKeywords(schema: Fields, keep: Keep, pointer = ""): Fields {
  const draft = new Draft(schema);
  mendBounds(draft);
  for (const [keyword, value] of Object.entries(draft.fields)) {
    const read = READINGS.get(keyword);
    if (!read || value === undefined) continue;
    let meant = value === null ? undefined : read(value);
    const saysNothing =
      value === null || isEmpty(value) || (keyword === "required" && typeof value === "boolean");
    if (meant === undefined && !saysNothing) keep(`${pointer}/${keyword}`, value);
    if (MAPS.includes(keyword) && isRecord(meant)) {
      meant = mapMembers(meant, (member, name) => {
        const subschema = asSchema(member);
        if (subschema === undefined) keep(pointer + stepsTo(keyword, name), member);
        return subschema ?? {};
      });
    }
    draft.set(keyword, meant);
  }
  mendRequired(draft);
  return mapSubschemas(draft.fields, (inner, keyword, key) =>
    mendKeywords(inner, keep, pointer + stepsTo(keyword, key)),
  );
}

/** In draft-04 a flag beside a bound makes it exclusive. */
function mendBounds(draft: Draft): void {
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

/** In draft-03 each property says for itself that it is required. */
function mendRequired(draft: Draft): void {
  const properties = propertiesOf(draft.fields);
  const names = Object.keys(properties).filter(
    (name) => (own(properties, name) as Fields | undefined)?.required === true,
  );
  if (names.length > 0) draft.set("required", distinct([draft.fields.required ?? [], names].flat()));
}
