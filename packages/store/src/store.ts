import type { Store } from "@toolpipe/core";
import { atLeast } from "@toolpipe/core/kit";
import { decode, decodeHeader, encode, type StoredEntry } from "./format.js";
import type { Origin } from "./ledger.js";

export const HOUR = 60 * 60 * 1000;

/** A header is longer only with a very long MIME type. */
const USUAL_HEADER_BYTES = 1024;

export const positive = atLeast(1);

/** Somewhere to keep bytes. */
export interface Backend {
  /** The key for an id, which may be any text that a caller sent. */
  keyOf(id: string): string;
  write(key: string, bytes: Uint8Array, origin: Origin): Promise<void>;
  /** With a `length`, that many bytes from the start, or all if there are fewer. */
  read(key: string, length?: number): Promise<Uint8Array | undefined>;
  remove(key: string): Promise<void>;
}

/** What all stores share: ids, owners, expiry and the format. */
export function createStore(
  backend: Backend,
  { ttlMs, maxBytes }: { ttlMs: number; maxBytes: number },
): Store {
  const { keyOf } = backend;
  /** The bytes that each batch has put. */
  const batches = new WeakMap<object, number>();

  async function isReadable(
    key: string,
    { expires, owner }: Partial<StoredEntry>,
    reader: string | undefined,
  ): Promise<boolean> {
    if (expires !== undefined && expires <= Date.now()) {
      await backend.remove(key).catch(() => {}); // A reader may have no right to delete.
      return false;
    }
    return owner === undefined || owner === reader;
  }

  const store: Store = {
    async put({ data, mimeType, batch = {}, account }, owner) {
      const bytes = encode({
        data,
        mimeType,
        owner,
        expires: ttlMs === Infinity ? undefined : Date.now() + ttlMs,
      });
      if (bytes.length > maxBytes) {
        const message = `An entry of ${bytes.length} bytes is over the store's maxBytes of ${maxBytes}`;
        throw Object.assign(new Error(message), { code: "EFBIG" });
      }
      const batchBytes = (batches.get(batch) ?? 0) + bytes.length;
      if (batchBytes > maxBytes) {
        const message = `The entries of one result, ${batchBytes} bytes, are over the store's maxBytes of ${maxBytes}`;
        throw Object.assign(new Error(message), { code: "EBATCH" });
      }
      batches.set(batch, batchBytes);
      const id = Buffer.from(crypto.getRandomValues(new Uint8Array(16))).toString("base64url");
      await backend.write(keyOf(id), bytes, { account: account ?? owner, batch });
      return id;
    },

    async get(id, owner) {
      const bytes = await backend.read(keyOf(id));
      if (!bytes) return undefined;
      const entry = decode(bytes);
      return (await isReadable(keyOf(id), entry, owner))
        ? { data: entry.data, mimeType: entry.mimeType }
        : undefined;
    },

    async has(id, owner) {
      const start = await backend.read(keyOf(id), USUAL_HEADER_BYTES);
      if (!start) return false;
      const header = decodeHeader(start);
      return header ? isReadable(keyOf(id), header, owner) : (await store.get(id, owner)) !== undefined;
    },
  };
  return store;
}
