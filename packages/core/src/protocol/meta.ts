import type { Meta } from "../contract/mcp.js";
import { isRecord, omit } from "../json/values.js";

/** A prefix whose second label is `modelcontextprotocol` or `mcp`. */
const RESERVED_PREFIX = /^[^./]+\.(?:modelcontextprotocol|mcp)(?:\.[^/]*)?\//i;

/** Whether a `_meta` key is the protocol's own, and so means something on one hop only. */
export function isHopKey(key: string): boolean {
  return key === "progressToken" || RESERVED_PREFIX.test(key);
}

/** The entries whose keys pass, or the object itself if all do. */
export function filterMeta(meta: Meta, keep: (key: string) => boolean): Meta {
  if (Object.keys(meta).every(keep)) return meta;
  return Object.fromEntries(Object.entries(meta).filter(([key]) => keep(key)));
}

/** A copy of a result, a call or a block with one more key in its `_meta`. */
export function withMetaKey<Holder extends { _meta?: Meta }>(
  holder: Holder,
  key: string,
  value: unknown,
): Holder {
  return { ...holder, _meta: { ...(isRecord(holder._meta) && holder._meta), [key]: value } };
}

/** A copy without one key in its `_meta`, and without a `_meta` that would be empty. */
export function withoutMetaKey<Holder extends { _meta?: Meta }>(holder: Holder, key: string): Holder {
  const _meta = omit(holder._meta ?? {}, key);
  return Object.keys(_meta).length > 0 ? { ...holder, _meta } : omit(holder, "_meta");
}
