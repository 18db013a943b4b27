// In Gemini's schemas `type` is one name. It refuses a list, and a keyword such as `items` beside any type but its own.
import { literalAt, mapSchemas, mapSubschemas, rememberLiteral, someSchema } from "@toolpipe/core/internal";
import { omit } from "@toolpipe/core/kit";
import type { Fields } from "../draft.js";
import { both } from "../schema/combine.js";
import { withoutDeepReferences } from "../schema/inline.js";
import { listAt, typeOfValue } from "../schema/read.js";

const OF_NUMBERS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "format"];
/** The keywords that say something of one type alone. */
const KEYWORDS = new Map<unknown, string[]>([
  ["string", ["minLength", "maxLength", "pattern", "format", "contentEncoding", "contentMediaType"]],
  ["number", OF_NUMBERS],
  ["integer", OF_NUMBERS],
  [
    "array",
    [
      "items",
      "prefixItems",
      "additionalItems",
      "minItems",
      "maxItems",
      "uniqueItems",
      "contains",
      "minContains",
      "maxContains",
    ],
  ],
  [
    "object",
    [
      "properties",
      "required",
      "additionalProperties",
      "patternProperties",
      "propertyNames",
      "minProperties",
      "maxProperties",
      "dependentRequired",
      "dependentSchemas",
      "dependencies",
    ],
  ],
]);
const MOVED = ["type", "nullable", "enum", ...[...KEYWORDS.values()].flat()];

const hasTypeList = (part: Fields): boolean => listAt(part, "type").length > 0;

/** Writes each list of types below the root as an `anyOf` that takes the same values. */
export function withSingleTypes(schema: Fields): Fields {
  if (!someSchema(schema, (part) => part !== schema && hasTypeList(part))) return schema;
  return mapSubschemas(withoutDeepReferences(schema), (inner) =>
    mapSchemas(inner, (part) => (hasTypeList(part) ? split(part) : part)),
  );
}

function split(part: Fields): Fields {
  const listed = new Set([...listAt(part, "type"), ...(part.nullable === true ? ["null"] : [])]);
  const arms = [...listed].flatMap((type): Fields[] => {
    const own = (KEYWORDS.get(type) ?? []).filter((keyword) => keyword in part);
    const arm: Fields = { type, ...Object.fromEntries(own.map((keyword) => [keyword, part[keyword]])) };
    for (const keyword of own) {
      const literal = literalAt(part, keyword);
      if (literal) rememberLiteral(arm, keyword, literal);
    }
    if (!Array.isArray(part.enum)) return [arm];
    const values = part.enum.filter(
      (value) => typeOfValue(value) === type || (type === "number" && typeof value === type),
    );
    if (values.length === 0) return [];
    return [type === "null" ? arm : { ...arm, enum: values }];
  });
  const rest = MOVED.reduce(omit, part);
  const [first = {}] = arms;
  if (arms.length <= 1) return { ...rest, ...first };
  return rest.anyOf === undefined ? { ...rest, anyOf: arms } : both(rest, { anyOf: arms });
}
