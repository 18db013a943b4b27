import { mapSchemas, someSchema } from "@toolpipe/core/internal";
import { omit } from "@toolpipe/core/kit";
import { asNumber, type Fields } from "../draft.js";
import { either, keepWider, takesAnything } from "./combine.js";
import { inlineReferences } from "./inline.js";
import { listAt } from "./read.js";

// Up to draft-07 a tuple is a list in `items`, and `additionalItems` is for the rest. From 2020-12 it is `prefixItems`,
// and `items` is for the rest. A reader of the one dialect refuses the other's tuples, or every value of them.

/** The schemas for an array's first items, which only a tuple has, and the one for the rest. */
export function itemsOf(schema: Fields): { first: unknown[]; rest: unknown } {
  return Array.isArray(schema.items)
    ? { first: schema.items, rest: schema.additionalItems }
    : { first: listAt(schema, "prefixItems"), rest: schema.items };
}

/** Whether one of the two dialects would fail on this tuple, or hold its first items to the rule for the rest. */
function isMisreadTuple({ items, prefixItems }: Fields): boolean {
  return Array.isArray(items) || (Array.isArray(prefixItems) && !takesAnything(items));
}

/** Writes each such tuple as `prefixItems`, with an `items` that any of its items fits. */
export function withNeutralTuples(schema: Fields): Fields {
  if (!someSchema(schema, isMisreadTuple)) return schema;
  // A reference may lead into a tuple, or from under a `oneOf` to one.
  const rewritten = mapSchemas(inlineReferences(schema), (part) =>
    isMisreadTuple(part) ? neutral(part) : part,
  );
  return keepWider(rewritten, ({ prefixItems }) => prefixItems !== undefined);
}

function neutral(tuple: Fields): Fields {
  const { first, rest } = itemsOf(tuple);
  const maxItems = Math.min(asNumber(tuple.maxItems) ?? Infinity, rest === false ? first.length : Infinity);
  const items =
    maxItems <= first.length ? either(first) : takesAnything(rest) ? {} : either([...first, rest]);
  return {
    ...omit(tuple, "additionalItems"),
    prefixItems: first,
    items,
    ...(maxItems < Infinity && { maxItems }),
  };
}
