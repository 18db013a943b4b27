import { COMBINATORS, mapSchemas, someSchema } from "@toolpipe/core/internal";
import { isRecord, mapStrings, omit } from "@toolpipe/core/kit";
import type { Fields } from "../draft.js";
import { keepWider } from "../schema/combine.js";
import { inlineReferences } from "../schema/inline.js";
import { type Keep, mendKeywords } from "../schema/keywords.js";
import { listAt } from "../schema/read.js";
import { withNeutralTuples } from "../schema/tuples.js";
import { checkerFor, dialectOf } from "../schema/validator.js";
import { asObjectSchema, readSchema } from "./object-schema.js";

// SDK v1 reads every `outputSchema` as draft-07, and fails the whole listing for one that it can't compile. SDK v2 reads
// the dialect that the schema names, by default 2020-12, and fails that tool's calls. Only v2 speaks 2026-07-28.

const KNOWN_DIALECTS = /^https?:\/\/json-schema\.org\/(?:draft-0[67]|draft\/(?:2019-09|2020-12))\/schema#?$/;
const DRAFT_07 = "http://json-schema.org/draft-07/schema#";

/** The keywords that a reader of draft-07 passes over. */
const NEWER = [
  ...["prefixItems", "unevaluatedProperties", "unevaluatedItems", "dependentRequired", "dependentSchemas"],
  ...["minContains", "maxContains", "$dynamicRef", "$recursiveRef"],
];

/** Once `mendKeywords` has seen to their values, these always compile. */
const SAFE = new Set([
  ...COMBINATORS,
  ...["$schema", "type", "properties", "required", "additionalProperties", "items", "propertyNames"],
  ...["title", "description", "default", "examples", "const", "format", "minimum", "maximum", "minItems"],
  ...["maxItems", "minLength", "maxLength", "exclusiveMinimum", "exclusiveMaximum"],
]);

/**
 * An `outputSchema` that each SDK which may be the peer compiles, and by which it takes all that the server's schema
 * takes: that very object if it is one. `undefined` if there is none. `maybeV1` holds before 2026-07-28.
 */
export async function mendOutput(given: unknown, maybeV1: boolean, keep: Keep): Promise<Fields | undefined> {
  const read = readSchema(given);
  const schema = read && forBothDialects(withKnownDialect(mendKeywords(read, keep)), maybeV1);
  if (schema && (await compiles(maybeV1 ? forObjectsOnly(schema) : schema, maybeV1))) return schema;
  keep("", given);
  return undefined;
}

async function compiles(listed: Fields, maybeV1: boolean): Promise<boolean> {
  if (!someSchema(listed, mayNotCompile)) return true;
  const checker = await checkerFor(listed);
  const failsInV1 = maybeV1 && checker.failsIn("draft-07");
  return !failsInV1 && !checker.failsIn(dialectOf(listed)) && !checker.references.areCircular;
}

function mayNotCompile(part: Fields): boolean {
  return Object.keys(part).some((key) => !SAFE.has(key) && !(key === "enum" && listAt(part, key).length > 0));
}

function withKnownDialect(schema: Fields): Fields {
  const { $schema } = schema;
  if ($schema === undefined || KNOWN_DIALECTS.test(String($schema))) return schema;
  if (dialectOf(schema) !== "draft-07") return omit(schema, "$schema");
  // `id` is what `$id` was called up to draft-04.
  return { ...mapSchemas(schema, (part) => omit(part, "id")), $schema: DRAFT_07 };
}

function forBothDialects(schema: Fields, maybeV1: boolean): Fields {
  if (/draft-0/.test(String(schema.$schema))) return schema;
  const hasOldTuples =
    dialectOf(schema) === "2020-12" && someSchema(schema, ({ items }) => Array.isArray(items));
  const isNewer = (part: Fields): boolean => NEWER.some((keyword) => part[keyword] !== undefined);
  if (!hasOldTuples && !(maybeV1 && someSchema(schema, isNewer))) return schema;
  const neutral = mapSchemas(withNeutralTuples(schema), (part) =>
    part.minContains === 0 ? ["contains", "minContains", "maxContains"].reduce(omit, part) : part,
  );
  const turns = someSchema(neutral, (part) => (part.oneOf ?? part.not ?? part.if) !== undefined);
  return turns ? keepWider(inlineReferences(neutral), isNewer) : neutral;
}

/** The schema as a peer is given it that takes only objects. */
export function forObjectsOnly(schema: Fields): Fields {
  return asObjectSchema(needsWrapper(schema) ? wrap(schema) : schema);
}

/** Whether a peer that takes only objects gets this schema's values as `{ "result": … }`. */
export function needsWrapper(schema: Fields): boolean {
  return schema.type === undefined ? !isRecord(schema.properties) : schema.type !== "object";
}

function wrap({ $schema, ...schema }: Fields): Fields {
  // Pointers start from the root, which moves. With an `$id`, the schema stays a root of its own.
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
