// Putting schemas together, so that no value is refused that fitted before.

import { keysOf, mapSubschemas } from "@toolpipe/core/internal";
import { isRecord, jsonEqual, omit, stringifyExact } from "@toolpipe/core/kit";
import type { Fields } from "../draft.js";
import { listAt } from "./read.js";

/** The keywords that rule nothing out. */
const ANNOTATIONS = new Set([
  ...["title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "$comment"],
]);

/** A schema as an object, where it may be `true` or `false`. */
export function keywordsOf(schema: unknown): Fields {
  return isRecord(schema) ? schema : schema === false ? { not: {} } : {};
}

export function takesAnything(schema: unknown): boolean {
  return keysOf(keywordsOf(schema)).every((key) => ANNOTATIONS.has(key));
}

/** What fits both. The annotations of the first count. */
export function both(first: Fields, second: Fields): Fields {
  if (takesAnything(first) || takesAnything(second) || jsonEqual(first, second))
    return { ...second, ...first };
  return { ...first, allOf: [...listAt(first, "allOf"), second] };
}

/** What fits at least one of several, of which there is at least one. */
export function either(schemas: unknown[]): Fields {
  const arms = schemas
    .map(keywordsOf)
    .flatMap((schema) => (isBareUnion(schema) ? listAt(schema, "anyOf").map(keywordsOf) : [schema]));
  const distinct = [...new Map(arms.map((arm) => [stringifyExact(rulesOf(arm)), arm])).values()];
  const [first = {}] = distinct;
  if (distinct.length === 1) return first;
  const description = [...schemas.map(keywordsOf), ...arms].find((arm) => arm.description)?.description;
  const choices = distinct.map((arm) => ("const" in arm ? [arm.const] : arm.enum));
  // The tag of a discriminated union.
  const isTag = choices.every(
    (list) => Array.isArray(list) && list.every((item) => typeof item === "string"),
  );
  const union = isTag
    ? { type: "string", enum: [...new Set(choices.flat())] }
    : { anyOf: distinct.map((arm) => (arm.description === description ? omit(arm, "description") : arm)) };
  return { ...union, ...(description !== undefined && { description }) };
}

function isBareUnion(schema: Fields): boolean {
  return listAt(schema, "anyOf").length > 0 && takesAnything(omit(schema, "anyOf"));
}

function rulesOf(schema: Fields): Fields {
  return [...ANNOTATIONS].reduce(omit, schema);
}

/** The keywords under which a part that takes more makes the whole take less, with those that have to go for it. */
const TURNING = new Map([
  ["not", ["not"]],
  ["if", ["if", "then", "else"]],
  ["contains", ["maxContains"]],
]);

/** For a schema in which some parts take more than they did: drops each rule by which the whole would then take less. */
export function keepWider(schema: Fields, isWidened: (part: Fields) => boolean): Fields {
  let count = 0;
  function visit(part: Fields): Fields {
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
    const dropped = [...widened].flatMap((keyword) => TURNING.get(keyword) ?? []);
    kept = [...dropped, "unevaluatedProperties", "unevaluatedItems"].reduce(omit, kept);
    if (!widened.has("oneOf")) return kept;
    const union = { anyOf: kept.oneOf };
    kept = omit(kept, "oneOf");
    return kept.anyOf ? both(kept, union) : { ...kept, ...union };
  }
  return visit(schema);
}
