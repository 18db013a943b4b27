import type { Tool } from "@toolpipe/core";
import { someSchema } from "@toolpipe/core/internal";
import { jsonEqual } from "@toolpipe/core/kit";
import type { Fields } from "../draft.js";
import { inlineReferences } from "../schema/inline.js";

/** Past this many for one caller, every new `$id` counts as taken. */
const MAX_IDS = 1000;

/** For each caller, the `outputSchema` that each `$id` was first listed in. */
const owners = new WeakMap<object, Map<string, Fields>>();

/**
 * An SDK client keeps schemas by `$id` for as long as it lives, and would check a result against another tool's schema or
 * an earlier one. So a schema loses its ids if one of them was listed in another before.
 */
export function withOwnIds(tool: Tool, caller: object): Tool {
  const schema = tool.outputSchema;
  if (!schema) return tool;
  const known = owners.get(caller) ?? new Map<string, Fields>();
  owners.set(caller, known);
  let same: Fields | undefined = schema;
  function isTaken({ $id }: Fields): boolean {
    if (typeof $id !== "string") return false;
    const id = $id.replace(/#\/?$/, "");
    if (!known.has(id) && known.size < MAX_IDS) known.set(id, schema as Fields);
    if (!jsonEqual(known.get(id), same)) return true;
    // Its other ids have the same owner, which need not be compared again.
    same = known.get(id);
    return false;
  }
  return someSchema(schema, isTaken) ? { ...tool, outputSchema: inlineReferences(schema) } : tool;
}
