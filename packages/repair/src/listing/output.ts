// Repairs a tool's `outputSchema`, so that both versions of the TypeScript SDK can compile it.
//
// SDK v1 reads every `outputSchema` as draft-07, and fails the whole listing if it can't compile one. SDK v2
// reads the dialect that the schema names, by default 2020-12, and fails only that tool's calls. Only v2
// supports protocol version 2026-07-28.

import { COMBINATORS, mapSchemas, someSchema } from "@toolpipe/core/internal";
import { isRecord, mapStrings, omit } from "@toolpipe/core/kit";
import type { RawFields } from "../draft.js";
import { withoutNarrowingRules } from "../schema/combine.js";
import { inlineReferences } from "../schema/inline.js";
import { type KeepInvalid, repairKeywords } from "../schema/keywords.js";
import { listAt } from "../schema/read.js";
import { withNeutralTuples } from "../schema/tuples.js";
import { checkerFor, dialectOf } from "../schema/validator.js";
import { asObjectSchema, readSchema } from "./object-schema.js";

const KNOWN_DIALECTS = /^https?:\/\/json-schema\.org\/(?:draft-0[67]|draft\/(?:2019-09|2020-12))\/schema#?$/;
const DRAFT_07 = "http://json-schema.org/draft-07/schema#";

/** The keywords that were added after draft-07, and that a draft-07 validator ignores. */
const NEWER_KEYWORDS = [
  ...["prefixItems", "unevaluatedProperties", "unevaluatedItems", "dependentRequired", "dependentSchemas"],
  ...["minContains", "maxContains", "$dynamicRef", "$recursiveRef"],
];

/**
 * The keywords that always compile once `repairKeywords` has fixed their values. A schema with no others
 * needs no trial compilation.
 */
const SAFE_KEYWORDS = new Set([
  ...COMBINATORS,
  ...["$schema", "type", "properties", "required", "additionalProperties", "items", "propertyNames"],
  ...["title", "description", "default", "examples", "const", "format", "minimum", "maximum", "minItems"],
  ...["maxItems", "minLength", "maxLength", "exclusiveMinimum", "exclusiveMaximum"],
]);

/**
 * Returns an `outputSchema` that the client's SDK can compile, and that accepts every value which the
 * server's schema accepts. A schema that needs no change is returned as the same object. Returns `undefined`
 * if the schema can't be repaired; the tool is then listed without one. `maybeV1` is true before 2026-07-28,
 * when the client may use SDK v1.
 */
export async function repairOutputSchema(
  given: unknown,
  maybeV1: boolean,
  keepInvalid: KeepInvalid,
): Promise<RawFields | undefined> {
  const read = readSchema(given);
  const schema = read && forBothDialects(withKnownDialect(repairKeywords(read, keepInvalid)), maybeV1);
  if (schema && (await compiles(maybeV1 ? forObjectsOnly(schema) : schema, maybeV1))) return schema;
  keepInvalid("", given);
  return undefined;
}

async function compiles(listed: RawFields, maybeV1: boolean): Promise<boolean> {
  if (!someSchema(listed, mayNotCompile)) return true;
  const checker = await checkerFor(listed);
  const failsInV1 = maybeV1 && checker.failsIn("draft-07");
  return !failsInV1 && !checker.failsIn(dialectOf(listed)) && !checker.references.areCircular;
}

/** An empty `enum` doesn't compile, but any other does. */
function mayNotCompile(part: RawFields): boolean {
  return Object.keys(part).some(
    (key) => !SAFE_KEYWORDS.has(key) && !(key === "enum" && listAt(part, key).length > 0),
  );
}

/**
 * Replaces a `$schema` that the SDKs don't know: an older draft becomes draft-07, and any other is removed.
 */
function withKnownDialect(schema: RawFields): RawFields {
  const { $schema } = schema;
  if ($schema === undefined || KNOWN_DIALECTS.test(String($schema))) return schema;
  if (dialectOf(schema) !== "draft-07") return omit(schema, "$schema");
  // `id` is what `$id` was called up to draft-04.
  return { ...mapSchemas(schema, (part) => omit(part, "id")), $schema: DRAFT_07 };
}

/**
 * Rewrites a schema that a draft-07 validator and a 2020-12 validator would read differently, so that neither
 * rejects a valid value. A draft-07 validator ignores newer keywords, which under `oneOf`, `not` or `if` can
 * make it reject more.
 */
function forBothDialects(schema: RawFields, maybeV1: boolean): RawFields {
  if (/draft-0/.test(String(schema.$schema))) return schema;
  const hasOldTuples =
    dialectOf(schema) === "2020-12" && someSchema(schema, ({ items }) => Array.isArray(items));
  const isNewer = (part: RawFields): boolean => NEWER_KEYWORDS.some((keyword) => part[keyword] !== undefined);
  if (!hasOldTuples && !(maybeV1 && someSchema(schema, isNewer))) return schema;
  // A draft-07 validator ignores `minContains: 0`, and would require a matching item.
  const neutral = mapSchemas(withNeutralTuples(schema), (part) =>
    part.minContains === 0 ? ["contains", "minContains", "maxContains"].reduce(omit, part) : part,
  );
  const mayBecomeStricter = someSchema(neutral, (part) => (part.oneOf ?? part.not ?? part.if) !== undefined);
  return mayBecomeStricter ? withoutNarrowingRules(inlineReferences(neutral), isNewer) : neutral;
}

/** The schema to list before 2026-07-28, when structured content has to be an object. */
export function forObjectsOnly(schema: RawFields): RawFields {
  return asObjectSchema(needsWrapper(schema) ? wrap(schema) : schema);
}

/**
 * Whether this schema's values have to be wrapped as `{ "result": … }` before 2026-07-28, because they may
 * not be objects.
 */
export function needsWrapper(schema: RawFields): boolean {
  return schema.type === undefined ? !isRecord(schema.properties) : schema.type !== "object";
}

function wrap({ $schema, ...schema }: RawFields): RawFields {
  // A `$ref` pointer starts at the root, which the wrapper moves. A schema with an `$id` remains the root for
  // its own pointers.
  const moved = mapStrings(schema, (text, _, key) =>
    key === "$ref" && schema.$id === undefined ? text.replace(/^#(?=\/|$)/, "#/properties/result") : text,
  );
  return {
    ...($schema !== undefined && { $schema }),
    type: "object",
    properties: { result: moved },
    required: ["result"],
  };
}
