import type { StoreEntry } from "@toolpipe/core";
import { isRecord, parseJson } from "@toolpipe/core/kit";

// A stored entry is one line of JSON, its header, and then the payload's bytes.

const VERSION = 1;

export interface StoredEntry extends StoreEntry {
  owner?: string;
  /** In milliseconds since 1970; absent for never. */
  expires?: number;
}

export function encode({ data, mimeType, owner, expires }: StoredEntry): Buffer {
  const header = JSON.stringify({ version: VERSION, mimeType, size: data.length, owner, expires });
  return Buffer.concat([Buffer.from(`${header}\n`), data]);
}

export function decode(stored: Uint8Array): StoredEntry {
  const end = stored.indexOf(0x0a);
  const header = parseJson(new TextDecoder().decode(stored.subarray(0, Math.max(end, 0))));
  if (!isRecord(header)) throw new Error("The stored entry is damaged: it has no header");
  if (header.version !== VERSION) {
    throw new Error(
      `The stored entry has format version ${header.version}; update @toolpipe/store to read it`,
    );
  }
  const { mimeType, size, owner, expires } = header as Omit<StoredEntry, "data"> & { size: number };
  const data = stored.subarray(end + 1);
  if (data.length !== size)
    throw new Error(`The stored entry is damaged: it has ${data.length} of ${size} bytes`);
  return { data, mimeType, owner, expires };
}
