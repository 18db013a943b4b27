// Helpers for the root of a tool's `inputSchema` or `outputSchema`.

import { keysOf, mapMembers, SINGLE_SCHEMA_KEYWORDS } from "@toolpipe/core/internal";
import { isRecord, jsonIn } from "@toolpipe/core/kit";
import { Draft, type RawFields } from "../draft.js";
import { keywordsOf } from "../schema/combine.js";
import { asSchema } from "../schema/keywords.js";

/**
 * Reads a tool's schema as an object. Servers also send JSON text, `true`, `[]` or the name of a type.
 * Returns `undefined` if the value is not a usable schema.
 */
export function readSchema(given: unknown): RawFields | undefined {
  const schema = asSchema((typeof given === "string" ? jsonIn(given)?.value : undefined) ?? given);
  return schema === undefined || schema === false ? undefined : keywordsOf(schema);
}

/** Whether the server has sent only the map of properties, without the object schema around it. */
export function isBareProperties(schema: RawFields): boolean {
  const isProperty = (member: unknown): boolean => isRecord(member) && typeof member.type === "string";
  const names = keysOf(schema);
  return (
    names.length > 0 &&
    names.every((name) => !SINGLE_SCHEMA_KEYWORDS.includes(name) && isProperty(schema[name]))
  );
}

/**
 * Gives the root of a tool's schema the form that the SDKs require: the type `object`, and an object (not
 * `true` or `false`) as the schema of each property.
 */
export function asObjectSchema(schema: RawFields): RawFields {
  const draft = new Draft(schema);
  draft.set("type", "object");
  if (isRecord(schema.properties)) draft.set("properties", mapMembers(schema.properties, keywordsOf));
  return draft.fields;
}
