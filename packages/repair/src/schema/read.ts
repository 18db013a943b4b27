// Reads the keywords of a JSON Schema that may be malformed.

import { pointerStep } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import type { Fields } from "../draft.js";

/** The steps to a subschema, as they go on a JSON Pointer. */
export function stepsTo(keyword: string, key?: string | number): string {
  if (key === undefined) return `/${keyword}`;
  return `/${keyword}/${pointerStep(String(key))}`;
}

export function propertiesOf({ properties }: Fields): Fields {
  return isRecord(properties) ? properties : {};
}

export function listAt(schema: Fields, keyword: string): unknown[] {
  const list = schema[keyword];
  return Array.isArray(list) ? list : [];
}

export function requiredOf(schema: Fields): string[] {
  return listAt(schema, "required").filter((name) => typeof name === "string");
}

export function hasType({ type }: Fields, name: string): boolean {
  return type === name || (Array.isArray(type) && type.includes(name));
}

/** The narrowest name that a schema has for the type of a value. */
export function typeOfValue(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : Number.isInteger(value) ? "integer" : typeof value;
}
