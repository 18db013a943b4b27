import type { ListToolsResult, Tool } from "@toolpipe/core";
import { mapShared } from "@toolpipe/core/internal";
import { isRecord, jsonEqual } from "@toolpipe/core/kit";
import { repairCaching } from "../caching.js";
import { Draft } from "../draft.js";
import type { ToolPageTracker } from "./pagination.js";
import { withoutReusedIds } from "./schema-ids.js";
import { type ListingRepairSettings, repairTool } from "./tool.js";

/**
 * Repairs one page of a `tools/list` result. A valid page is returned as the same object. Entries without a
 * name are removed, and of several tools with one name only the first stays. `tracker` knows the earlier
 * pages, so that their tools and cursors are not repeated.
 */
export async function repairPage(
  received: unknown,
  settings: ListingRepairSettings,
  tracker: ToolPageTracker,
): Promise<ListToolsResult> {
  const draft = new Draft(isRecord(received) ? received : { tools: received });
  draft.rename("next_cursor", "nextCursor");
  const entries = entriesOf(draft.fields.tools);
  const repaired = await Promise.all(entries.map((entry) => repairTool(entry, settings)));

  const byName = new Map<string, Tool>();
  // The entries to record as invalid: those without a name, and duplicates that differ from the first.
  const unusable = entries.filter((entry, index) => {
    const tool = repaired[index];
    if (!tool) return entry !== null && entry !== undefined;
    // Model providers refuse a request in which two tools share a name, and only one of the two could be
    // called anyway.
    const first = byName.get(tool.name);
    if (!first) byName.set(tool.name, tool);
    return !!first && !jsonEqual(first, tool);
  });
  if (unusable.length > 0) draft.keepInvalid("tools", unusable);

  const tools = [...byName.values()]
    .filter(({ name }) => tracker.isNew(name))
    .map((tool) => withoutReusedIds(tool, tracker.scope));
  const isSame = tools.length === entries.length;
  draft.set("tools", isSame ? mapShared(entries, (_, index) => tools[index]) : tools);
  // The second argument says that all of this page's tools were on earlier pages.
  draft.set(
    "nextCursor",
    tracker.cursorAfter(draft.fields.nextCursor, byName.size > 0 && tools.length === 0),
  );
  repairCaching(draft);
  return draft.finish() as ListToolsResult;
}

function entriesOf(tools: unknown): unknown[] {
  if (Array.isArray(tools)) return tools;
  if (!isRecord(tools)) return tools === undefined || tools === null ? [] : [tools];
  if (typeof tools.name === "string") return [tools];
  // The server has sent a map from each tool's name to its definition.
  return Object.entries(tools).map(([name, tool]) => (isRecord(tool) ? { name, ...tool } : tool));
}
