// Combines and loosens JSON Schemas, in such a way that every value which fitted before still fits.

import { keysOf, mapSubschemas } from "@toolpipe/core/internal";
import { isRecord, jsonEqual, omit, stringifyExact } from "@toolpipe/core/kit";
import type { RawFields } from "../draft.js";
import { listAt } from "./read.js";

/** The keywords that only describe a value, and never reject one. */
const ANNOTATIONS = new Set([
  ...["title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "$comment"],
]);

/** Converts a schema to its object form: `true` becomes `{}`, and `false` becomes `{ not: {} }`. */
export function keywordsOf(schema: unknown): RawFields {
  return isRecord(schema) ? schema : schema === false ? { not: {} } : {};
}

export function acceptsAnything(schema: unknown): boolean {
  return keysOf(keywordsOf(schema)).every((key) => ANNOTATIONS.has(key));
}

/** A schema for the values that fit both schemas. Where their annotations differ, those of the first win. */
export function both(first: RawFields, second: RawFields): RawFields {
  if (acceptsAnything(first) || acceptsAnything(second) || jsonEqual(first, second))
    return { ...second, ...first };
  return { ...first, allOf: [...listAt(first, "allOf"), second] };
}

/** A schema for the values that fit at least one of the schemas. The list must not be empty. */
export function either(schemas: unknown[]): RawFields {
  const arms = schemas
    .map(keywordsOf)
    .flatMap((schema) => (isBareUnion(schema) ? listAt(schema, "anyOf").map(keywordsOf) : [schema]));
  const distinct = [...new Map(arms.map((arm) => [stringifyExact(rulesOf(arm)), arm])).values()];
  const [first = {}] = distinct;
  if (distinct.length === 1) return first;
  const description = [...schemas.map(keywordsOf), ...arms].find((arm) => arm.description)?.description;
  const choices = distinct.map((arm) => ("const" in arm ? [arm.const] : arm.enum));
  // Alternatives that are all string constants, like the tag of a discriminated union, are merged into one
  // `enum`.
  const isTag = choices.every(
    (list) => Array.isArray(list) && list.every((item) => typeof item === "string"),
  );
  const union = isTag
    ? { type: "string", enum: [...new Set(choices.flat())] }
    : { anyOf: distinct.map((arm) => (arm.description === description ? omit(arm, "description") : arm)) };
  return { ...union, ...(description !== undefined && { description }) };
}

function isBareUnion(schema: RawFields): boolean {
  return listAt(schema, "anyOf").length > 0 && acceptsAnything(omit(schema, "anyOf"));
}

function rulesOf(schema: RawFields): RawFields {
  return [...ANNOTATIONS].reduce(omit, schema);
}

/**
 * The keywords under which a looser subschema can make the whole schema stricter, each with the keywords to
 * remove in that case.
 */
const INVERTING_KEYWORDS = new Map([
  ["not", ["not"]],
  ["if", ["if", "then", "else"]],
  ["contains", ["maxContains"]],
]);

/**
 * Call this after loosening some subschemas, which `isWidened` identifies. It removes each rule above them
 * that could then reject a value which fitted before: `not`, `if`, `maxContains` and `unevaluated…`. A
 * `oneOf` becomes an `anyOf`, since a value may fit more than one of the looser alternatives.
 */
export function withoutNarrowingRules(schema: RawFields, isWidened: (part: RawFields) => boolean): RawFields {
  // `count` is the number of loosened subschemas so far. If it grows during a visit, that subtree has one.
  let count = 0;
  function visit(part: RawFields): RawFields {
    const before = count;
    const widened = new Set<string>();
    let kept = mapSubschemas(part, (inner, keyword) => {
      const countBefore = count;
      const visited = visit(inner);
      if (count > countBefore) widened.add(keyword);
      return visited;
    });
    if (isWidened(part)) count++;
    if (count === before) return kept;
    const dropped = [...widened].flatMap((keyword) => INVERTING_KEYWORDS.get(keyword) ?? []);
    kept = [...dropped, "unevaluatedProperties", "unevaluatedItems"].reduce(omit, kept);
    if (!widened.has("oneOf")) return kept;
    const union = { anyOf: kept.oneOf };
    kept = omit(kept, "oneOf");
    return kept.anyOf ? both(kept, union) : { ...kept, ...union };
  }
  return visit(schema);
}
