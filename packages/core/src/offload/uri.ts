const PREFIX = "toolpipe://store/";

/** How much of an entry one part has. As base64 it is within the 10 MiB at which SDK clients hang up. */
export const PART_BYTES = 6 * 2 ** 20;

export function storeUri(id: string): string {
  return PREFIX + id;
}

/** The entry that a URI names, with a part from 1 or any other `query`; `undefined` if it is no store's URI. */
export function parseStoreUri(uri: string): { id: string; part?: number; query?: string } | undefined {
  if (!uri.startsWith(PREFIX)) return undefined;
  const [, id = "", query] = /^([^?]*)\??(.+)?$/s.exec(uri.slice(PREFIX.length)) ?? [];
  const [, part] = /^part=([1-9]\d*)$/.exec(query ?? "") ?? [];
  return part === undefined ? { id, query } : { id, part: Number(part) };
}

/** Says how to read an entry of this size in parts; `undefined` if one message holds it. */
export function partsAdvice(uri: string, size: number): string | undefined {
  if (size <= PART_BYTES) return undefined;
  const last = Math.ceil(size / PART_BYTES);
  return `[Reading that resource whole may close the connection. Read ${uri}?part=1 to ?part=${last}, and join their bytes.]`;
}
