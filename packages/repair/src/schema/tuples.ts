// Rewrites tuples so that both draft-07 and 2020-12 validators accept them. Up to draft-07, a tuple is a list
// in `items`, and `additionalItems` covers the remaining items. In 2020-12 it is `prefixItems`, and `items`
// covers the remaining items. A validator for one dialect either fails to compile the other's tuples, or
// rejects their values.

import { mapSchemas, someSchema } from "@toolpipe/core/internal";
import { omit } from "@toolpipe/core/kit";
import { asNumber, type RawFields } from "../draft.js";
import { acceptsAnything, either, withoutNarrowingRules } from "./combine.js";
import { inlineReferences } from "./inline.js";
import { listAt } from "./read.js";

/**
 * The schemas for an array's leading items, which only a tuple has, and the schema for the remaining items.
 */
export function itemSchemasOf(schema: RawFields): { first: unknown[]; rest: unknown } {
  return Array.isArray(schema.items)
    ? { first: schema.items, rest: schema.additionalItems }
    : { first: listAt(schema, "prefixItems"), rest: schema.items };
}

/**
 * Whether one of the two dialects would fail to compile this tuple, or would check its leading items against
 * the schema for the remaining ones.
 */
function isMisreadTuple({ items, prefixItems }: RawFields): boolean {
  return Array.isArray(items) || (Array.isArray(prefixItems) && !acceptsAnything(items));
}

/**
 * Rewrites each tuple that a dialect would misread as `prefixItems`, with an `items` schema that all its
 * items fit.
 */
export function withNeutralTuples(schema: RawFields): RawFields {
  if (!someSchema(schema, isMisreadTuple)) return schema;
  // References are inlined first, because one may point into a tuple, or lead to a tuple from under a
  // `oneOf`.
  const rewritten = mapSchemas(inlineReferences(schema), (part) =>
    isMisreadTuple(part) ? neutral(part) : part,
  );
  return withoutNarrowingRules(rewritten, ({ prefixItems }) => prefixItems !== undefined);
}

function neutral(tuple: RawFields): RawFields {
  const { first, rest } = itemSchemasOf(tuple);
  const maxItems = Math.min(asNumber(tuple.maxItems) ?? Infinity, rest === false ? first.length : Infinity);
  const items =
    maxItems <= first.length ? either(first) : acceptsAnything(rest) ? {} : either([...first, rest]);
  return {
    ...omit(tuple, "additionalItems"),
    prefixItems: first,
    items,
    ...(maxItems < Infinity && { maxItems }),
  };
}
