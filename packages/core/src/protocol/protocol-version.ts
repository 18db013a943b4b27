/**
 * Whether a protocol version is 2026-07-28 or later, and so has no sessions and no `initialize`. Versions are
 * dates, which sort as text.
 */
export function isStateless(protocolVersion: string | undefined): boolean {
  return protocolVersion !== undefined && protocolVersion >= "2026-07-28";
}

const BLOCK_TYPES_SINCE = { audio: "2025-03-26", resource_link: "2025-06-18" };

/** Whether a protocol version has a block type. If the version is not known, it is assumed to have it. */
export function hasBlockType(
  protocolVersion: string | undefined,
  type: keyof typeof BLOCK_TYPES_SINCE,
): boolean {
  return protocolVersion === undefined || protocolVersion >= BLOCK_TYPES_SINCE[type];
}
