// What muster v5 writes, and toolpipe doesn't: attachments with no id, and the name of the tool that ran.

import { ATTACHMENT_KEY } from "../contract/marks.js";
import type { ContentBlock, ToolResult } from "../contract/mcp.js";
import { isRecord, jsonEqual } from "../json/values.js";
import { marshal } from "./format.js";

/** An envelope, or an item of its `content`. */
export type Item = Record<string, unknown>;

/** The key in the outer `_meta` under which muster repeats the envelope's `tool`. */
export const MUSTER_TOOL_KEY = "muster.giantswarm.io/tool";

/** Whether the envelope's `tool` is muster's word on what ran. In one that toolpipe wrote, it is the result's own field. */
export function hasMusterTool(envelope: Item, outer: ToolResult): boolean {
  const isRepeatedIn = (meta: unknown): boolean =>
    isRecord(meta) && jsonEqual(meta[MUSTER_TOOL_KEY], envelope.tool);
  return isRecord(envelope.tool) && isRepeatedIn(outer._meta) && !isRepeatedIn(envelope._meta);
}

/**
 * Gives items that have only a size the outer blocks of their type and size, in order. Where one of several that
 * are alike is missing, and neither their neighbours nor their annotations tell which, none of them gets a block.
 */
export function pairBySize(items: Item[], outer: ContentBlock[]): Map<Item, ContentBlock> {
  // A gateway behind muster has given its attachments ids, which muster keeps on both sides.
  const ids = new Set([undefined, ...items.map(idOf)]);
  const blocks = (outer as unknown as Item[]).filter(
    (block) => typeof block?.data === "string" && ids.has(idOf(block)),
  );
  const partners = new Map<Item, Item>();
  /** For an item that is paired, and for its block, the item's index. */
  const places = new Map<Item, number>();
  for (const detail of DETAILS) {
    const offered = groupsOf(blocks, places, detail);
    for (const [key, group] of groupsOf(items, places, detail)) {
      const found = offered.get(key) ?? [];
      if (found.length < group.length) continue;
      for (const [index, item] of group.entries()) partners.set(item, found[index] as Item);
    }
    for (const [index, item] of items.entries()) {
      const block = partners.get(item);
      if (block) places.set(item, index).set(block, index);
    }
  }
  return partners as unknown as Map<Item, ContentBlock>;
}

/**
 * Something beside type and size that an item shares with its block; `undefined` if it has nothing to go by. `after`
 * is the place of the pair before it.
 */
type Detail = (itemOrBlock: Item, after: number) => string | number | undefined;

/** One for each round of pairing. */
const DETAILS: Detail[] = [
  () => "",
  (_, after) => after,
  ({ annotations, _meta }) => (annotations || _meta ? marshal({ annotations, _meta }) : undefined),
];

/** The items or blocks that have no partner yet, with those that are alike together. */
function groupsOf(side: Item[], places: Map<Item, number>, detail: Detail): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  let after = -1;
  for (const each of side) {
    after = places.get(each) ?? after;
    const shared = places.has(each) ? undefined : detail(each, after);
    if (shared === undefined) continue;
    const size = typeof each.data === "string" ? each.data.length : each.dataSize;
    const key = JSON.stringify([each.type, each.mimeType, size, shared]);
    const group = groups.get(key) ?? [];
    groups.set(key, group);
    group.push(each);
  }
  return groups;
}

function idOf({ _meta }: Item): unknown {
  return isRecord(_meta) ? _meta[ATTACHMENT_KEY] : undefined;
}
