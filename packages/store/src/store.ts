// Builds a `Store` on top of a backend (memory, a folder or S3). A backend only keeps bytes by id; ids,
// access control, expiry and serialisation are handled here, in the same way for every store.

import type { Store, StoreEntry } from "@toolpipe/core";
import { encodeBase64 } from "@toolpipe/core/internal";
import { atLeast } from "@toolpipe/core/kit";
import { type Crc32, decode, decodeHeader, encode, type StoredEntry, USUAL_HEADER_BYTES } from "./format.js";

export const HOUR = 60 * 60 * 1000;

/** The default limit on the bytes that are kept in memory. */
export const DEFAULT_MEMORY_BYTES = 256 * 2 ** 20;

/** The validation rule for an option that is a size or a duration. */
export const positive = atLeast(1);

export interface StoreLimits {
  maxBytes: number;
  ttlMs: number;
}

export const limitRules = { maxBytes: positive, ttlMs: positive };

/**
 * The account (caller or session) that an entry counts toward, and the batch that identifies its tool result.
 */
export type EntryOrigin = Pick<StoreEntry, "account" | "batch">;

/**
 * A place that keeps bytes by id. The id given to `read` or `remove` is untrusted: it may be any text that a
 * caller sent.
 */
export interface StoreBackend {
  /** Set by a backend whose bytes can change while they are stored. Its entries then get a checksum. */
  crc32?: Crc32;
  write(id: string, bytes: Uint8Array, origin: EntryOrigin): Promise<void>;
  /**
   * Returns an entry's bytes, or `undefined` if there is no such entry. With `length`, returns at most that
   * many from the start.
   */
  read(id: string, length?: number): Promise<Uint8Array | undefined>;
  remove(id: string): Promise<void>;
}

/**
 * Returns a function that runs `load` on its first call, and caches the promise. Most results are never
 * stored, so a backend's code is not loaded at start-up.
 */
export function onFirstUse<Value>(load: () => Promise<Value>): () => Promise<Value> {
  let loading: Promise<Value> | undefined;
  return () => (loading ??= load());
}

/** An id that can't be guessed: 128 random bits, in base64url. */
function newId(): string {
  const base64 = encodeBase64(crypto.getRandomValues(new Uint8Array(16)));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/**
 * Creates a store on a backend. An entry can be read until it expires, only under the store's `scope` if it
 * has one, and only by its owner if it has one.
 *
 * `put` throws an error with the code `EFBIG` if one entry is over `maxBytes`, and `EBATCH` if the entries of
 * one tool result together are.
 */
export function createStore(
  getBackend: () => StoreBackend | Promise<StoreBackend>,
  { ttlMs, maxBytes, scope }: StoreLimits & { scope?: string },
): Store {
  /** The bytes stored so far for each batch. A batch is the entries of one tool result. */
  const batches = new WeakMap<object, number>();

  /** Whether the caller `reader` may read an entry. An entry that has expired is also deleted. */
  async function isReadable(id: string, entry: Partial<StoredEntry>, reader?: string): Promise<boolean> {
    if (entry.expires !== undefined && entry.expires <= Date.now()) {
      await (await getBackend()).remove(id).catch(() => {}); // A reader may lack the permission to delete.
      return false;
    }
    if (scope !== undefined && entry.scope !== scope) return false;
    return entry.owner === undefined || entry.owner === reader;
  }

  const store: Store = {
    async put({ data, mimeType, batch = {}, account }, owner) {
      const backend = await getBackend();
      const expires = ttlMs === Infinity ? undefined : Date.now() + ttlMs;
      const bytes = encode({ data, mimeType, owner, expires, scope }, backend.crc32);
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
      const id = newId();
      await backend.write(id, bytes, { account: account ?? owner, batch });
      return id;
    },

    async get(id, owner) {
      const backend = await getBackend();
      const bytes = await backend.read(id);
      if (!bytes) return undefined;
      const entry = decode(bytes, backend.crc32);
      return (await isReadable(id, entry, owner))
        ? { data: entry.data, mimeType: entry.mimeType }
        : undefined;
    },

    async has(id, owner) {
      const start = await (await getBackend()).read(id, USUAL_HEADER_BYTES);
      if (!start) return false;
      const header = decodeHeader(start);
      // A header that could not be parsed is either unusually long or damaged. Only a full read shows
      // which.
      return header ? isReadable(id, header, owner) : (await store.get(id, owner)) !== undefined;
    },
  };
  return store;
}
