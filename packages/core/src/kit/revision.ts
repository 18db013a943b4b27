/** Whether a protocol version is of the stateless era, which began with 2026-07-28. Dates sort as text. */
export function isStateless(protocolVersion: string | undefined): boolean {
  return protocolVersion !== undefined && protocolVersion >= "2026-07-28";
}
