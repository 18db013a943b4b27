// This folder has the JSON Schema helpers that the rest of the package uses: reading and fixing keywords,
// resolving and inlining references, combining schemas, and validating values. Servers send malformed
// schemas, so the accessors in this file treat a keyword with the wrong kind of value as empty, and don't
// throw.

import { pointerStep } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import type { RawFields } from "../draft.js";

/** The JSON Pointer suffix that leads from a schema to one of its subschemas, such as `/properties/name`. */
export function pointerSuffix(keyword: string, key?: string | number): string {
  if (key === undefined) return `/${keyword}`;
  return `/${keyword}/${pointerStep(String(key))}`;
}

export function propertiesOf({ properties }: RawFields): RawFields {
  return isRecord(properties) ? properties : {};
}

export function listAt(schema: RawFields, keyword: string): unknown[] {
  const list = schema[keyword];
  return Array.isArray(list) ? list : [];
}

export function requiredOf(schema: RawFields): string[] {
  return listAt(schema, "required").filter((name) => typeof name === "string");
}

export function hasType({ type }: RawFields, name: string): boolean {
  return type === name || (Array.isArray(type) && type.includes(name));
}

/** The narrowest JSON Schema type of a value, so `integer` for a whole number. */
export function typeOfValue(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : Number.isInteger(value) ? "integer" : typeof value;
}
