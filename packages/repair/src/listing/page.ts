import type { ListToolsResult, Tool } from "@toolpipe/core";
import { mapShared } from "@toolpipe/core/internal";
import { isRecord, jsonEqual } from "@toolpipe/core/kit";
import { mendCaching } from "../caching.js";
import { Draft } from "../draft.js";
import { withOwnIds } from "./schema-ids.js";
import { mendTool, type Peer } from "./tool.js";
import type { Step } from "./walks.js";

/** A page of tools as the peer accepts it: that very object if it is one. `step` knows the pages before it. */
export async function mendPage(received: unknown, peer: Peer, step: Step): Promise<ListToolsResult> {
  const draft = new Draft(isRecord(received) ? received : { tools: received });
  draft.rename("next_cursor", "nextCursor");
  const entries = entriesOf(draft.fields.tools);
  const mended = await Promise.all(entries.map((entry) => mendTool(entry, peer)));

  const byName = new Map<string, Tool>();
  const unusable = entries.filter((entry, index) => {
    const tool = mended[index];
    if (!tool) return entry !== null && entry !== undefined;
    // Providers refuse a request in which two tools have one name, and only one of them could be called.
    const first = byName.get(tool.name);
    if (!first) byName.set(tool.name, tool);
    return !!first && !jsonEqual(first, tool);
  });
  if (unusable.length > 0) draft.keep("tools", unusable);

  const tools = [...byName.values()]
    .filter(({ name }) => step.isNew(name))
    .map((tool) => withOwnIds(tool, step.scope));
  const isSame = tools.length === entries.length;
  draft.set("tools", isSame ? mapShared(entries, (_, index) => tools[index]) : tools);
  draft.set("nextCursor", step.cursorAfter(draft.fields.nextCursor, byName.size > 0 && tools.length === 0));
  mendCaching(draft);
  return draft.finish() as ListToolsResult;
}

function entriesOf(tools: unknown): unknown[] {
  if (Array.isArray(tools)) return tools;
  if (!isRecord(tools)) return tools === undefined || tools === null ? [] : [tools];
  if (typeof tools.name === "string") return [tools];
  // They are listed by name.
  return Object.entries(tools).map(([name, tool]) => (isRecord(tool) ? { name, ...tool } : tool));
}
