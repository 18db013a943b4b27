// Reads the envelopes (tool results as JSON text) of muster v5, a third-party MCP gateway. They differ from
// toolpipe's in two ways. They name the tool that ran. And the image and audio blocks that follow the text
// have no ids, so they have to be matched to their items in the text by type and size.

import { ATTACHMENT_KEY } from "../contract/marks.js";
import type { ContentBlock, ToolResult } from "../contract/mcp.js";
import { isRecord, jsonEqual } from "../json/values.js";
import { marshal } from "./format.js";

/** An envelope, or an item of its `content`. An item is a block as it appears in the envelope's text. */
export type EnvelopeItem = Record<string, unknown>;

/** The key in the outer `_meta` under which muster repeats the envelope's `tool`. */
export const MUSTER_TOOL_KEY = "muster.giantswarm.io/tool";

/**
 * Whether the envelope's `tool` field is muster's record of the tool that ran. In an envelope that toolpipe
 * wrote, it is a field of the result itself.
 */
export function hasMusterTool(envelope: EnvelopeItem, outer: ToolResult): boolean {
  const isRepeatedIn = (meta: unknown): boolean =>
    isRecord(meta) && jsonEqual(meta[MUSTER_TOOL_KEY], envelope.tool);
  return isRecord(envelope.tool) && isRepeatedIn(outer._meta) && !isRepeatedIn(envelope._meta);
}

/**
 * Matches the items that have only a size to the outer blocks of the same type and size, in order. If one of
 * several alike blocks is missing, and neither their neighbours nor their annotations show which, none of
 * those items gets a block.
 */
export function pairBySize(items: EnvelopeItem[], outer: ContentBlock[]): Map<EnvelopeItem, ContentBlock> {
  // A gateway behind muster may have given its attachments ids, which muster keeps on both the item and the
  // block. A block whose id no item has is not a candidate.
  const ids = new Set([undefined, ...items.map(idOf)]);
  const blocks = (outer as unknown as EnvelopeItem[]).filter(
    (block) => typeof block?.data === "string" && ids.has(idOf(block)),
  );
  const partners = new Map<EnvelopeItem, EnvelopeItem>();
  /** The index of each paired item, under both the item and its block. */
  const places = new Map<EnvelopeItem, number>();
  for (const detail of DETAILS) {
    const offered = groupsOf(blocks, places, detail);
    for (const [key, group] of groupsOf(items, places, detail)) {
      const found = offered.get(key) ?? [];
      if (found.length < group.length) continue;
      for (const [index, item] of group.entries()) partners.set(item, found[index] as EnvelopeItem);
    }
    for (const [index, item] of items.entries()) {
      const block = partners.get(item);
      if (block) places.set(item, index).set(block, index);
    }
  }
  return partners as unknown as Map<EnvelopeItem, ContentBlock>;
}

/**
 * Returns something besides type and size that an item and its block must share; `undefined` if this one
 * can't be paired by it. `after` is the index of the nearest paired item before it.
 */
type PairingDetail = (itemOrBlock: EnvelopeItem, after: number) => string | number | undefined;

/**
 * The pairing passes: by type and size alone, then by the preceding pair, then by annotations and `_meta`.
 */
const DETAILS: PairingDetail[] = [
  () => "",
  (_, after) => after,
  ({ annotations, _meta }) => (annotations || _meta ? marshal({ annotations, _meta }) : undefined),
];

/** Groups the unpaired items or blocks by their type, MIME type, size and `detail`. */
function groupsOf(
  side: EnvelopeItem[],
  places: Map<EnvelopeItem, number>,
  detail: PairingDetail,
): Map<string, EnvelopeItem[]> {
  const groups = new Map<string, EnvelopeItem[]>();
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

function idOf({ _meta }: EnvelopeItem): unknown {
  return isRecord(_meta) ? _meta[ATTACHMENT_KEY] : undefined;
}
