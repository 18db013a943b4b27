import { COMBINATORS, mapSubschemas, someSchema } from "@toolpipe/core/internal";
import { omit } from "@toolpipe/core/kit";
import type { Fields } from "../draft.js";
import { formOf } from "../schema/form.js";
import { inlineReferences } from "../schema/inline.js";
import { type Keep, mendKeywords } from "../schema/keywords.js";
import { hasType, propertiesOf, stepsTo } from "../schema/read.js";
import { isLocal, References } from "../schema/references.js";
import { asObjectSchema, isBareProperties, readSchema } from "./object-schema.js";

/** A valid `inputSchema` for whatever a tool has in its place: that very object if it is one. */
export function mendInput(given: unknown, keep: Keep): Fields {
  let schema = readSchema(given ?? {});
  if (schema && isBareProperties(schema)) schema = { type: "object", properties: schema };
  schema &&= withoutDeadReferences(mendKeywords(schema, keep), keep);
  if (schema?.type === undefined) schema &&= withArmsProperties(schema);
  if (schema && (schema.type === undefined || hasType(schema, "object"))) return asObjectSchema(schema);
  // Arguments are an object, whatever a schema says.
  keep("", given);
  return { type: "object" };
}

/** A reader that takes the root for an object looks there for its properties. */
function withArmsProperties(schema: Fields): Fields {
  if (![...COMBINATORS, "$ref"].some((keyword) => schema[keyword] !== undefined)) return schema;
  const { properties } = formOf(inlineReferences(schema), true);
  return { ...schema, properties: { ...Object.fromEntries(properties), ...propertiesOf(schema) } };
}

/** A provider may refuse all tools for one reference that leads nowhere. */
function withoutDeadReferences(schema: Fields, keep: Keep): Fields {
  if (!someSchema(schema, ({ $ref }) => isLocal($ref))) return schema;
  const references = new References(schema);
  function visit(part: Fields, pointer: string): Fields {
    const visited = mapSubschemas(part, (inner, keyword, key) =>
      visit(inner, pointer + stepsTo(keyword, key)),
    );
    const { $ref } = part;
    if (!isLocal($ref) || references.targetOf(part) !== undefined) return visited;
    // The definitions were moved from OpenAPI or another dialect, and the references were not.
    const meant = ["$defs", "definitions"]
      .map((keyword) => `#/${keyword}/${$ref.split("/").at(-1)}`)
      .find((moved) => references.targetOf({ $ref: moved }) !== undefined);
    if (meant) return { ...visited, $ref: meant };
    keep(`${pointer}/$ref`, $ref);
    return omit(visited, "$ref");
  }
  return visit(schema, "");
}
