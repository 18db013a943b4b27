import { keysOf, mapMembers, SINGLES } from "@toolpipe/core/internal";
import { isRecord, jsonIn } from "@toolpipe/core/kit";
import { Draft, type Fields } from "../draft.js";
import { keywordsOf } from "../schema/combine.js";
import { asSchema } from "../schema/keywords.js";

/** A tool's schema as an object, from the forms in which servers send one; `undefined` if it is none. */
export function readSchema(given: unknown): Fields | undefined {
  const schema = asSchema((typeof given === "string" ? jsonIn(given)?.value : undefined) ?? given);
  return schema === undefined || schema === false ? undefined : keywordsOf(schema);
}

/** Whether a schema is no more than its properties, with nothing around them. */
export function isBareProperties(schema: Fields): boolean {
  const isProperty = (member: unknown): boolean => isRecord(member) && typeof member.type === "string";
  const names = keysOf(schema);
  return names.length > 0 && names.every((name) => !SINGLES.includes(name) && isProperty(schema[name]));
}

/** The root of a tool's schema as the SDKs want it: of the type `object`, and with an object for each property. */
export function asObjectSchema(schema: Fields): Fields {
  const draft = new Draft(schema);
  draft.set("type", "object");
  if (isRecord(schema.properties)) draft.set("properties", mapMembers(schema.properties, keywordsOf));
  return draft.fields;
}
