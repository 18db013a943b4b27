import type { Meta } from "../contract/mcp.js";
import { isRecord, omit } from "../json/values.js";

/**
 * Matches the `_meta` key prefixes that MCP reserves: those whose second label is `modelcontextprotocol` or
 * `mcp`.
 * https://modelcontextprotocol.io/specification/2026-07-28/basic#_meta
 */
const RESERVED_PREFIX = /^[^./]+\.(?:modelcontextprotocol|mcp)(?:\.[^/]*)?\//i;

/**
 * Whether a `_meta` key belongs to the protocol itself. Such a key applies to one hop (one connection between
 * a client and a server), and must not be forwarded to the next.
 */
export function isHopKey(key: string): boolean {
  return key === "progressToken" || RESERVED_PREFIX.test(key);
}

/** Keeps the entries whose keys pass `keep`. Returns the same object if all do. */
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

/** A copy without one key in its `_meta`. If `_meta` is then empty, it is removed too. */
export function withoutMetaKey<Holder extends { _meta?: Meta }>(holder: Holder, key: string): Holder {
  const _meta = omit(holder._meta ?? {}, key);
  return Object.keys(_meta).length > 0 ? { ...holder, _meta } : omit(holder, "_meta");
}
