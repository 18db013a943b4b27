import type { Tool } from "@toolpipe/core";
import { someSchema } from "@toolpipe/core/internal";
import { jsonEqual } from "@toolpipe/core/kit";
import type { RawFields } from "../draft.js";
import { inlineReferences } from "../schema/inline.js";

/**
 * The most `$id`s that are remembered for one caller. Past this limit, every new `$id` is treated as already
 * in use.
 */
const MAX_IDS = 1000;

/** For each caller, the `outputSchema` in which each `$id` was first listed. */
const schemasById = new WeakMap<object, Map<string, RawFields>>();

/**
 * Removes all `$id`s from a tool's `outputSchema`, by inlining its references, if this caller has already
 * been sent one of them in a different schema. An SDK client caches schemas by `$id` for as long as it lives,
 * and would validate a result against another tool's schema or an outdated one.
 */
export function withoutReusedIds(tool: Tool, caller: object): Tool {
  const schema = tool.outputSchema;
  if (!schema) return tool;
  const known = schemasById.get(caller) ?? new Map<string, RawFields>();
  schemasById.set(caller, known);
  let same: RawFields | undefined = schema;
  function isTaken({ $id }: RawFields): boolean {
    if (typeof $id !== "string") return false;
    const id = $id.replace(/#\/?$/, "");
    if (!known.has(id) && known.size < MAX_IDS) known.set(id, schema as RawFields);
    if (!jsonEqual(known.get(id), same)) return true;
    // The schema's other ids usually belong to the same earlier schema. Keeping that object makes their
    // comparisons trivial.
    same = known.get(id);
    return false;
  }
  return someSchema(schema, isTaken) ? { ...tool, outputSchema: inlineReferences(schema) } : tool;
}
