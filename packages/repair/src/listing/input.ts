// Repairs a tool's `inputSchema`, which MCP requires to be a JSON Schema of the type `object`.
// https://modelcontextprotocol.io/specification/2025-11-25/server/tools

import { COMBINATORS, mapSubschemas, someSchema } from "@toolpipe/core/internal";
import { omit } from "@toolpipe/core/kit";
import type { RawFields } from "../draft.js";
import { inlineReferences } from "../schema/inline.js";
import { type KeepInvalid, repairKeywords } from "../schema/keywords.js";
import { mergeProperties } from "../schema/merge-properties.js";
import { hasType, pointerSuffix, propertiesOf } from "../schema/read.js";
import { isLocal, SchemaRefIndex } from "../schema/references.js";
import { asObjectSchema, isBareProperties, readSchema } from "./object-schema.js";

/**
 * Returns a valid `inputSchema` for whatever the tool has in that field: nothing, a schema in a string, a
 * bare map of properties, or a schema with invalid keywords. A valid schema is returned as the same object.
 */
export function repairInputSchema(given: unknown, keepInvalid: KeepInvalid): RawFields {
  let schema = readSchema(given ?? {});
  if (schema && isBareProperties(schema)) schema = { type: "object", properties: schema };
  schema &&= withoutDeadReferences(repairKeywords(schema, keepInvalid), keepInvalid);
  if (schema?.type === undefined) schema &&= withArmsProperties(schema);
  if (schema && (schema.type === undefined || hasType(schema, "object"))) return asObjectSchema(schema);
  // Arguments are always an object, so a schema for any other type is replaced. The pointer "" records the
  // whole schema as invalid.
  keepInvalid("", given);
  return { type: "object" };
}

/**
 * For a root that has no `type` but a union, `allOf` or `$ref`: copies the properties of those subschemas
 * ("arms") to the root. The root is about to get the type `object`, and hosts look for properties only there.
 *
 * This can make the schema stricter. An arm that doesn't name a property allowed any value for it, but the
 * root now requires the type that another arm gives it.
 */
function withArmsProperties(schema: RawFields): RawFields {
  if (![...COMBINATORS, "$ref"].some((keyword) => schema[keyword] !== undefined)) return schema;
  // With `true`, only the arms that name a property decide its schema.
  const { properties } = mergeProperties(inlineReferences(schema), true);
  return { ...schema, properties: { ...Object.fromEntries(properties), ...propertiesOf(schema) } };
}

/**
 * Fixes or removes each local `$ref` that has no target, because a model provider may refuse all tools for
 * one such reference. Once the reference is removed, any value fits in its place.
 */
function withoutDeadReferences(schema: RawFields, keepInvalid: KeepInvalid): RawFields {
  if (!someSchema(schema, ({ $ref }) => isLocal($ref))) return schema;
  const references = new SchemaRefIndex(schema);
  function visit(part: RawFields, pointer: string): RawFields {
    const visited = mapSubschemas(part, (inner, keyword, key) =>
      visit(inner, pointer + pointerSuffix(keyword, key)),
    );
    const { $ref } = part;
    if (!isLocal($ref) || references.targetOf(part) !== undefined) return visited;
    // The definitions may have been moved here from OpenAPI or another dialect without updating the
    // references.
    const meant = ["$defs", "definitions"]
      .map((keyword) => `#/${keyword}/${$ref.split("/").at(-1)}`)
      .find((moved) => references.targetOf({ $ref: moved }) !== undefined);
    if (meant) return { ...visited, $ref: meant };
    keepInvalid(`${pointer}/$ref`, $ref);
    return omit(visited, "$ref");
  }
  return visit(schema, "");
}
