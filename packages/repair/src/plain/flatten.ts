// Implements `flatRoot` of `ListingNeeds`. Some model providers refuse a union or a condition at the root of
// an `inputSchema`, so the root becomes one object schema, and the removed rules are put into words for the
// tool's description. An "arm" is one subschema of an `anyOf`, `oneOf` or `allOf`.

import { COMBINATORS, keysOf } from "@toolpipe/core/internal";
import { isRecord, omit, stringifyExact } from "@toolpipe/core/kit";
import { asString, type RawFields } from "../draft.js";
import { acceptsAnything } from "../schema/combine.js";
import { mergeProperties, objectArms } from "../schema/merge-properties.js";
import { listAt } from "../schema/read.js";

const CONDITIONS = ["not", "if", "then", "else", "enum", "const"];
/** The keywords of an arm that are lost when only its properties are merged into the root. */
const ARM_RULES = ["dependentRequired", "dependentSchemas", "dependencies", "minProperties", "maxProperties"];

/** Whether the root has a combinator, a condition or a `$ref`, and so is not a flat object schema. */
export function hasRulesAtRoot(schema: RawFields): boolean {
  return [...COMBINATORS, ...CONDITIONS, "$ref"].some((keyword) => schema[keyword] !== undefined);
}

/**
 * Returns one object schema that has the properties of all arms, and accepts every object that the original
 * accepts. References must already be inlined.
 */
export function flatten(schema: RawFields): RawFields {
  const { properties, required, others } = mergeProperties(schema);
  const rest = [...COMBINATORS, ...CONDITIONS, "unevaluatedProperties"].reduce(omit, schema);
  return {
    ...rest,
    type: "object",
    properties: Object.fromEntries(properties),
    ...(required.size > 0 && { required: [...required] }),
    ...(!acceptsAnything(others) && { additionalProperties: others }),
  };
}

/**
 * Describes, in sentences for the model, the rules that `flatten` removes. `nameOf` returns the name under
 * which an argument is listed, which may be an alias.
 */
export function rulesInWords(schema: RawFields, nameOf: (name: string) => string, isArm = false): string[] {
  const unions = Object.entries({ anyOf: "at least one", oneOf: "exactly one" }).flatMap(
    ([keyword, count]) => {
      const arms = objectArms(listAt(schema, keyword)).map(
        (arm, index) => `(${index + 1}) ${describeArm(arm, nameOf)}`,
      );
      return arms.length > 0 ? `The arguments have to fit ${count} of these forms: ${arms.join("; ")}.` : [];
    },
  );
  const keywords = [...CONDITIONS, ...(isArm ? ARM_RULES : [])].filter((key) => schema[key] !== undefined);
  const conditions = stringifyExact(Object.fromEntries(keywords.map((key) => [key, schema[key]])));
  return [
    ...unions,
    ...(keywords.length > 0 ? [`The arguments have to fit this JSON Schema too: ${conditions}.`] : []),
    ...objectArms(listAt(schema, "allOf")).flatMap((arm) => rulesInWords(arm, nameOf, true)),
  ];
}

/** Describes one arm of a union: its required arguments, its optional ones, and any further rules. */
function describeArm(arm: RawFields, nameOf: (name: string) => string): string {
  const { properties, required } = mergeProperties(arm);
  const describe = (name: string): string => nameOf(name) + valuesOf(properties.get(name));
  const optional = [...properties.keys()].filter((name) => !required.has(name)).map(describe);
  const names = [
    ...[...required].map(describe),
    ...(optional.length > 0 ? [`optionally ${optional.join(", ")}`] : []),
  ];
  const remarks = [asString(arm.description) ?? [], rulesInWords(arm, nameOf, true)].flat().join(" ");
  return `${names.join(", ") || "nothing in particular"}${remarks && ` (${remarks})`}`;
}

/**
 * Describes what distinguishes a property between arms: its allowed values if there are at most three, or
 * else its type.
 */
function valuesOf(property: unknown): string {
  if (!isRecord(property)) return "";
  const values = keysOf(property).includes("const") ? [property.const] : listAt(property, "enum");
  if (values.length > 0 && values.length <= 3)
    return ` = ${values.map((value) => stringifyExact(value)).join(" or ")}`;
  return property.type === undefined ? "" : `: ${[property.type].flat().map(asString).join(" or ")}`;
}
