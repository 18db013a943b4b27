// For some valid rules of JSON Schema, a provider refuses the whole request. Such a rule is told in words instead, and the
// server still checks it.
import { literalAt, mapSubschemas, someSchema } from "@toolpipe/core/internal";
import { isRecord, omit, stringifyExact } from "@toolpipe/core/kit";
import { asString, type Fields } from "../draft.js";
import { either, keepWider, takesAnything } from "../schema/combine.js";
import { inlineReferences, withoutDeepReferences } from "../schema/inline.js";
import { listAt, typeOfValue } from "../schema/read.js";
import type { ListingNeeds } from "./needs.js";

/** Where a part under the first keyword takes more, the whole takes less, so all of these keywords go together. */
const CONDITIONS = [["not"], ["if", "then", "else"]];
/** A part that takes more can make the whole take less under these, also by way of a reference. */
const SENSITIVE = ["not", "if", "oneOf", "maxContains", "unevaluatedProperties", "unevaluatedItems"];

interface Loosened {
  schema: Fields;
  /** The sentences for what has left the schema's top level. Those for a part further in are in its own description. */
  rules: string[];
}

/** Takes out the patterns and the enums that the needs rule out. The schema then takes all that it took. */
export function withoutRefusedRules(given: Fields, { plainPatterns, stringEnums }: ListingNeeds): Loosened {
  const steps = [
    ...(plainPatterns ? [withoutPattern, withoutPatternProperties] : []),
    ...(stringEnums ? [withoutValues] : []),
  ];
  const isRefused = (part: Fields): boolean => steps.some((step) => step(part) !== undefined);
  if (steps.length === 0 || !someSchema(given, isRefused)) return { schema: given, rules: [] };

  const widened = new Set<Fields>();
  function loosen(part: Fields): Loosened {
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
  function described(part: Fields): Fields {
    const { schema, rules } = loosen(part);
    if (rules.length === 0) return schema;
    const told = {
      ...schema,
      description: [asString(schema.description), `[${rules.join(" ")}]`].filter(Boolean).join(" "),
    };
    widened.add(told);
    return told;
  }

  const isSensitive = someSchema(given, (part) => SENSITIVE.some((keyword) => keyword in part));
  const { schema, rules } = loosen(isSensitive ? inlineReferences(given) : withoutDeepReferences(given));
  return {
    schema: keepWider(schema, (part) => widened.has(part) || (part === schema && rules.length > 0)),
    rules,
  };
}

/** OpenAI compiles a pattern with Python's `re`, which knows neither these escapes nor JavaScript's named groups. */
function isRefusedPattern(pattern: unknown): pattern is string {
  if (typeof pattern !== "string") return false;
  return [...pattern.matchAll(/(\\[pP]|\\u\{|\(\?<[^=!])|\\./gs)].some(([, refused]) => refused);
}

function withoutPattern(part: Fields): Loosened | undefined {
  if (!isRefusedPattern(part.pattern)) return undefined;
  return { schema: omit(part, "pattern"), rules: [`It has to match the regular expression ${part.pattern}`] };
}

function withoutPatternProperties(part: Fields): Loosened | undefined {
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
  if (!takesAnything(others))
    rules.push(
      others === false
        ? "No other member may be added."
        : `Any other member has to fit ${stringifyExact(others)}.`,
    );
  return {
    schema: {
      ...schema,
      ...(kept.length > 0 && { patternProperties: Object.fromEntries(kept) }),
      // The members that those patterns named are now additional ones.
      ...(!takesAnything(others) && {
        additionalProperties: either([
          ...refused.map(([, each]) => each),
          ...(others === false ? [] : [others]),
        ]),
      }),
    },
    rules,
  };
}

/** Adapters for Gemini make an `enum` of a `const`. */
function withoutValues(part: Fields): Loosened | undefined {
  const values = "const" in part ? [part.const] : listAt(part, "enum");
  if (values.every((value) => typeof value === "string" || value === null)) return undefined;
  // An `enum` often stands in for the type, which Gemini needs too.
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
