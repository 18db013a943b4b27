// Walks the schemas that are nested in a JSON Schema, in any dialect from draft-04 on.

import { isRecord, mapMembers, mapShared } from "./values.js";

type SchemaKeywords = Record<string, unknown>;

export const COMBINATORS = ["allOf", "anyOf", "oneOf"];
/** The keywords whose value is one schema. `items` may also be a list. */
export const SINGLE_SCHEMA_KEYWORDS = [
  ...["additionalProperties", "unevaluatedProperties", "propertyNames", "items", "additionalItems"],
  ...["unevaluatedItems", "contains", "not", "if", "then", "else"],
];
/** The keywords whose value is an array of schemas. */
export const SCHEMA_LIST_KEYWORDS = [...COMBINATORS, "prefixItems"];
/** The keywords whose value is an object that maps names to schemas. */
export const SCHEMA_MAP_KEYWORDS = [
  "properties",
  "patternProperties",
  "dependentSchemas",
  "$defs",
  "definitions",
];

const BY_NAME = new Set([...SCHEMA_MAP_KEYWORDS, "dependencies"]);
const IN_PLACE = new Set([...SINGLE_SCHEMA_KEYWORDS, ...SCHEMA_LIST_KEYWORDS]);

/** `key` is the subschema's name or index under its keyword, if that has several. */
type MapSubschema = (subschema: SchemaKeywords, keyword: string, key?: string | number) => SchemaKeywords;

/**
 * Maps a schema's direct subschemas, except those that are `true` or `false`. Unchanged objects are reused,
 * not copied.
 */
export function mapSubschemas(schema: SchemaKeywords, map: MapSubschema): SchemaKeywords {
  return mapMembers(schema, (value, keyword) => {
    const mapOne = (item: unknown, key?: string | number): unknown =>
      isRecord(item) ? map(item, keyword, key) : item;
    if (BY_NAME.has(keyword)) return isRecord(value) ? mapMembers(value, mapOne) : value;
    if (!IN_PLACE.has(keyword)) return value;
    return Array.isArray(value) ? mapShared(value, mapOne) : mapOne(value);
  });
}

/** Maps a schema and all of its subschemas, innermost first. */
export function mapSchemas(
  schema: SchemaKeywords,
  map: (schema: SchemaKeywords) => SchemaKeywords,
): SchemaKeywords {
  return map(mapSubschemas(schema, (subschema) => mapSchemas(subschema, map)));
}

/** Whether a schema, or a subschema at any depth, passes a test. */
export function someSchema(schema: SchemaKeywords, test: (schema: SchemaKeywords) => boolean): boolean {
  let found = test(schema);
  mapSubschemas(schema, (subschema) => {
    found ||= someSchema(subschema, test);
    return subschema;
  });
  return found;
}
