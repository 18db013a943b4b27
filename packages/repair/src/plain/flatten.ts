import { COMBINATORS, keysOf } from "@toolpipe/core/internal";
import { isRecord, omit, stringifyExact } from "@toolpipe/core/kit";
import { asString, type Fields } from "../draft.js";
import { takesAnything } from "../schema/combine.js";
import { formOf, objectArms } from "../schema/form.js";
import { listAt } from "../schema/read.js";

const CONDITIONS = ["not", "if", "then", "else", "enum", "const"];
/** What goes unsaid of an arm if only its properties are listed. */
const ARMS_RULES = [
  "dependentRequired",
  "dependentSchemas",
  "dependencies",
  "minProperties",
  "maxProperties",
];

export function hasRulesAtRoot(schema: Fields): boolean {
  return [...COMBINATORS, ...CONDITIONS, "$ref"].some((keyword) => schema[keyword] !== undefined);
}

/** One object schema with the properties of all arms, which takes all that they take. References have to be inlined before. */
export function flatten(schema: Fields): Fields {
  const { properties, required, others } = formOf(schema);
  const rest = [...COMBINATORS, ...CONDITIONS, "unevaluatedProperties"].reduce(omit, schema);
  return {
    ...rest,
    type: "object",
    properties: Object.fromEntries(properties),
    ...(required.size > 0 && { required: [...required] }),
    ...(!takesAnything(others) && { additionalProperties: others }),
  };
}

/** Says in words what `flatten` leaves out. `nameOf` gives the name under which an argument is listed. */
export function rulesInWords(schema: Fields, nameOf: (name: string) => string, isArm = false): string[] {
  const unions = Object.entries({ anyOf: "at least one", oneOf: "exactly one" }).flatMap(
    ([keyword, count]) => {
      const arms = objectArms(listAt(schema, keyword)).map(
        (arm, index) => `(${index + 1}) ${inWords(arm, nameOf)}`,
      );
      return arms.length > 0 ? `The arguments have to fit ${count} of these forms: ${arms.join("; ")}.` : [];
    },
  );
  const keywords = [...CONDITIONS, ...(isArm ? ARMS_RULES : [])].filter((key) => schema[key] !== undefined);
  const conditions = stringifyExact(Object.fromEntries(keywords.map((key) => [key, schema[key]])));
  return [
    ...unions,
    ...(keywords.length > 0 ? [`The arguments have to fit this JSON Schema too: ${conditions}.`] : []),
    ...objectArms(listAt(schema, "allOf")).flatMap((arm) => rulesInWords(arm, nameOf, true)),
  ];
}

function inWords(arm: Fields, nameOf: (name: string) => string): string {
  const { properties, required } = formOf(arm);
  const said = (name: string): string => nameOf(name) + valuesOf(properties.get(name));
  const optional = [...properties.keys()].filter((name) => !required.has(name)).map(said);
  const names = [
    ...[...required].map(said),
    ...(optional.length > 0 ? [`optionally ${optional.join(", ")}`] : []),
  ];
  const remarks = [asString(arm.description) ?? [], rulesInWords(arm, nameOf, true)].flat().join(" ");
  return `${names.join(", ") || "nothing in particular"}${remarks && ` (${remarks})`}`;
}

/** What tells one form from another: a tag's value, or else a type. */
function valuesOf(property: unknown): string {
  if (!isRecord(property)) return "";
  const values = keysOf(property).includes("const") ? [property.const] : listAt(property, "enum");
  if (values.length > 0 && values.length <= 3)
    return ` = ${values.map((value) => stringifyExact(value)).join(" or ")}`;
  return property.type === undefined ? "" : `: ${[property.type].flat().map(asString).join(" or ")}`;
}
