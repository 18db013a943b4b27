import type { StoreEntry } from "@toolpipe/core";
import { parseJson } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { concatBytes } from "./bytes.js";

// The format of a stored entry, in every store: one line of JSON (the header), and then the payload's bytes.
// The header is {"version":1,"mimeType","size","owner","expires","scope","checksum"}, and its last four keys
// may be absent.

const VERSION = 1;

/** How many bytes to read to get only the header. A header is longer only if its MIME type is very long. */
export const USUAL_HEADER_BYTES = 1024;

export interface StoredEntry extends StoreEntry {
  /** A hash that names the only caller who may read the entry. If it is absent, any caller may. */
  owner?: string;
  /** When the entry expires, in milliseconds since 1970. Absent if it never does. */
  expires?: number;
  /** The `scope` option of the store that wrote the entry. */
  scope?: string;
}

/** The signature of `crc32` in `node:zlib`, which not every runtime has. Bun refuses `undefined` for `start`. */
export type Crc32 = (data: string | Uint8Array, start: number) => number;

/**
 * The CRC-32 of the JSON array `[mimeType, owner, expires, scope]` followed by the payload, in hexadecimal.
 */
function checksumOf({ data, mimeType, owner, expires, scope }: StoredEntry, crc32: Crc32): string {
  const ofHeader = crc32(JSON.stringify([mimeType, owner, expires, scope]), 0);
  // For an empty buffer zlib may return 0, whatever the start value was.
  return (data.length === 0 ? ofHeader : crc32(data, ofHeader)).toString(16).padStart(8, "0");
}

/** Serialises an entry. The header has a checksum only if `crc32` is given. */
export function encode(entry: StoredEntry, crc32?: Crc32): Uint8Array {
  const { data, mimeType, owner, expires, scope } = entry;
  const checksum = crc32 && checksumOf(entry, crc32);
  const header = { version: VERSION, mimeType, size: data.length, owner, expires, scope, checksum };
  return concatBytes(new TextEncoder().encode(`${JSON.stringify(header)}\n`), data);
}

type StoredHeader = Omit<StoredEntry, "data"> & { size: number; checksum?: string };

/**
 * Parses the header from the first bytes of an entry, and adds its `length` in bytes. Returns `undefined` if
 * these bytes don't hold a whole header. Throws if the format's version is unknown.
 */
export function decodeHeader(start: Uint8Array): (StoredHeader & { length: number }) | undefined {
  const end = start.indexOf(0x0a);
  const header = parseJson(new TextDecoder().decode(start.subarray(0, Math.max(end, 0))));
  if (!isRecord(header) || typeof header.version !== "number") return undefined;
  if (header.version !== VERSION) {
    throw new Error(
      `The stored entry has format version ${header.version}; update @toolpipe/store to read it`,
    );
  }
  return { ...(header as StoredHeader), length: end + 1 };
}

/**
 * Parses a whole entry, and throws an error with the code `EDAMAGED` if its size or checksum is wrong. An
 * entry with no checksum is checked by its size alone.
 */
export function decode(stored: Uint8Array, crc32?: Crc32): StoredEntry {
  const header = decodeHeader(stored);
  if (!header) throw damaged("it has no header");
  const { mimeType, size, owner, expires, scope, checksum, length } = header;
  const entry = { data: stored.subarray(length), mimeType, owner, expires, scope };
  if (entry.data.length !== size) throw damaged(`it has ${entry.data.length} of ${size} bytes`);
  if (crc32 && checksum !== undefined && checksum !== checksumOf(entry, crc32))
    throw damaged("its bytes have changed");
  return entry;
}

function damaged(reason: string): Error {
  return Object.assign(new Error(`The stored entry is damaged: ${reason}`), { code: "EDAMAGED" });
}
