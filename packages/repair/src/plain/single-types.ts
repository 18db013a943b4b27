// Implements `singleTypes` of `ListingNeeds`. In Gemini's schemas `type` is a single name. Gemini refuses a
// list of types, and also a keyword beside a type that it doesn't apply to, such as `items` beside `string`.

import { literalAt, mapSchemas, mapSubschemas, rememberLiteral, someSchema } from "@toolpipe/core/internal";
import { omit } from "@toolpipe/core/kit";
import type { RawFields } from "../draft.js";
import { both } from "../schema/combine.js";
import { withoutDeepReferences } from "../schema/inline.js";
import { listAt, typeOfValue } from "../schema/read.js";

const NUMBER_KEYWORDS = [
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
  "multipleOf",
  "format",
];
/** For each type, the keywords that apply only to values of that type. */
const KEYWORDS_BY_TYPE = new Map<unknown, string[]>([
  ["string", ["minLength", "maxLength", "pattern", "format", "contentEncoding", "contentMediaType"]],
  ["number", NUMBER_KEYWORDS],
  ["integer", NUMBER_KEYWORDS],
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
const MOVED_TO_ARMS = ["type", "nullable", "enum", ...[...KEYWORDS_BY_TYPE.values()].flat()];

const hasTypeList = (part: RawFields): boolean => listAt(part, "type").length > 0;

/** Replaces each list of types below the root with an `anyOf` that accepts the same values. */
export function withSingleTypes(schema: RawFields): RawFields {
  if (!someSchema(schema, (part) => part !== schema && hasTypeList(part))) return schema;
  return mapSubschemas(withoutDeepReferences(schema), (inner) =>
    mapSchemas(inner, (part) => (hasTypeList(part) ? split(part) : part)),
  );
}

/**
 * Makes one `anyOf` alternative for each listed type, with the keywords and `enum` values that belong to that
 * type.
 */
function split(part: RawFields): RawFields {
  const listed = new Set([...listAt(part, "type"), ...(part.nullable === true ? ["null"] : [])]);
  const arms = [...listed].flatMap((type): RawFields[] => {
    const own = (KEYWORDS_BY_TYPE.get(type) ?? []).filter((keyword) => keyword in part);
    const arm: RawFields = { type, ...Object.fromEntries(own.map((keyword) => [keyword, part[keyword]])) };
    // A bound that a double can't hold keeps its original digits.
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
  const rest = MOVED_TO_ARMS.reduce(omit, part);
  const [first = {}] = arms;
  if (arms.length <= 1) return { ...rest, ...first };
  return rest.anyOf === undefined ? { ...rest, anyOf: arms } : both(rest, { anyOf: arms });
}
