// Implements `plainPatterns` and `stringEnums` of `ListingNeeds`. Some valid patterns and enums make a model
// provider refuse the whole request. Such a rule is removed from the schema and stated in a description
// instead, and the server still enforces it.

import { literalAt, mapSubschemas, someSchema } from "@toolpipe/core/internal";
import { isRecord, omit, stringifyExact } from "@toolpipe/core/kit";
import { asString, type RawFields } from "../draft.js";
import { acceptsAnything, either, withoutNarrowingRules } from "../schema/combine.js";
import { inlineReferences, withoutDeepReferences } from "../schema/inline.js";
import { listAt, typeOfValue } from "../schema/read.js";
import type { ListingNeeds } from "./needs.js";

/**
 * Groups of keywords that are removed, and described, as a whole if the first one contains a refused rule.
 * Loosening the subschema under `not` or `if` could make the whole schema stricter.
 */
const CONDITIONS = [["not"], ["if", "then", "else"]];
/**
 * Under these keywords a looser subschema can make the whole schema stricter, even through a `$ref`. A schema
 * that has any of them gets its references inlined first.
 */
const SENSITIVE = ["not", "if", "oneOf", "maxContains", "unevaluatedProperties", "unevaluatedItems"];

interface LoosenedSchema {
  schema: RawFields;
  /**
   * Sentences that state the rules removed from this schema's top level. A rule removed from a subschema is
   * stated in that subschema's `description`.
   */
  rules: string[];
}

/**
 * Removes the patterns and enums that the needs forbid. The new schema accepts every value that the old one
 * did.
 */
export function withoutRefusedRules(
  given: RawFields,
  { plainPatterns, stringEnums }: ListingNeeds,
): LoosenedSchema {
  // Each step returns `undefined` if a subschema has nothing for it to remove.
  const steps = [
    ...(plainPatterns ? [withoutPattern, withoutPatternProperties] : []),
    ...(stringEnums ? [withoutNonStringEnum] : []),
  ];
  const isRefused = (part: RawFields): boolean => steps.some((step) => step(part) !== undefined);
  if (steps.length === 0 || !someSchema(given, isRefused)) return { schema: given, rules: [] };

  const widened = new Set<RawFields>();
  function loosen(part: RawFields): LoosenedSchema {
    const rules: string[] = [];
    let schema = part;
    for (const keywords of CONDITIONS) {
      const condition = Object.fromEntries(keywords.map((keyword) => [keyword, part[keyword]]));
      const deciding = part[keywords[0] as string];
      if (!isRecord(deciding) || !someSchema(deciding, isRefused)) continue;
      rules.push(`This JSON Schema applies too: ${stringifyExact(condition)}.`);
      schema = keywords.reduce(omit, schema);
    }
    for (const step of steps) {
      const taken = step(schema);
      rules.push(...(taken?.rules ?? []));
      schema = taken?.schema ?? schema;
    }
    return { schema: mapSubschemas(schema, described), rules };
  }
  function described(part: RawFields): RawFields {
    const { schema, rules } = loosen(part);
    if (rules.length === 0) return schema;
    const withRules = {
      ...schema,
      description: [asString(schema.description), `[${rules.join(" ")}]`].filter(Boolean).join(" "),
    };
    widened.add(withRules);
    return withRules;
  }

  const isSensitive = someSchema(given, (part) => SENSITIVE.some((keyword) => keyword in part));
  const { schema, rules } = loosen(isSensitive ? inlineReferences(given) : withoutDeepReferences(given));
  return {
    schema: withoutNarrowingRules(
      schema,
      (part) => widened.has(part) || (part === schema && rules.length > 0),
    ),
    rules,
  };
}

/** OpenAI compiles a pattern with Python's `re`, which knows neither these escapes nor JavaScript's named groups. */
function isRefusedPattern(pattern: unknown): pattern is string {
  if (typeof pattern !== "string") return false;
  // Other escapes are matched too, so that an escaped backslash or parenthesis is skipped.
  return [...pattern.matchAll(/(\\[pP]|\\u\{|\(\?<[^=!])|\\./gs)].some(([, refused]) => refused);
}

function withoutPattern(part: RawFields): LoosenedSchema | undefined {
  if (!isRefusedPattern(part.pattern)) return undefined;
  return { schema: omit(part, "pattern"), rules: [`It has to match the regular expression ${part.pattern}`] };
}

function withoutPatternProperties(part: RawFields): LoosenedSchema | undefined {
  const all = isRecord(part.patternProperties) ? Object.entries(part.patternProperties) : [];
  const refused = all.filter(([pattern]) => isRefusedPattern(pattern));
  if (refused.length === 0) return undefined;
  const kept = all.filter(([pattern]) => !isRefusedPattern(pattern));
  const { additionalProperties: others } = part;
  const schema = omit(part, "patternProperties");
  const rules = refused.map(
    ([pattern, each]) =>
      `A member whose name matches the regular expression ${pattern} has to fit ${stringifyExact(each)}.`,
  );
  if (!acceptsAnything(others))
    rules.push(
      others === false
        ? "No other member may be added."
        : `Any other member has to fit ${stringifyExact(others)}.`,
    );
  return {
    schema: {
      ...schema,
      ...(kept.length > 0 && { patternProperties: Object.fromEntries(kept) }),
      // The properties that the removed patterns matched fall under `additionalProperties`, which has to
      // accept them.
      ...(!acceptsAnything(others) && {
        additionalProperties: either([
          ...refused.map(([, each]) => each),
          ...(others === false ? [] : [others]),
        ]),
      }),
    },
    rules,
  };
}

/**
 * Removes an `enum` or `const` with a value that is neither a string nor `null`, which Gemini refuses.
 * `const` is included because adapters for Gemini turn it into an `enum`.
 */
function withoutNonStringEnum(part: RawFields): LoosenedSchema | undefined {
  const values = "const" in part ? [part.const] : listAt(part, "enum");
  if (values.every((value) => typeof value === "string" || value === null)) return undefined;
  // A schema with an `enum` often omits `type`. Gemini needs a type, so it is derived from the values.
  const types = [...new Set(values.map(typeOfValue))];
  const distinct = types.includes("number") ? types.filter((type) => type !== "integer") : types;
  const typed = distinct.map((type) => (type === "array" ? { type, items: {} } : { type }));
  const schema = ["enum", "const"].reduce(omit, part);
  return {
    schema:
      schema.type === undefined && schema.anyOf === undefined ? { ...schema, ...either(typed) } : schema,
    rules: [
      "const" in part
        ? `It has to be ${literalAt(part, "const") ?? stringifyExact(part.const)}.`
        : `It has to be one of ${stringifyExact(values)}.`,
    ],
  };
}
