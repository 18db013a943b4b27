import type { Store } from "@toolpipe/core";
import { checkOptions, MAX_DELAY_MS } from "@toolpipe/core/kit";
import { LRUCache } from "lru-cache";
import { Ledger } from "./ledger.js";
import { createStore, HOUR, positive } from "./store.js";

export interface MemoryStoreOptions {
  /** The most to keep; idle entries make room, and then those of the caller who has the most. 256 MiB. */
  maxBytes?: number;
  /** How long an entry can be read. One hour. */
  ttlMs?: number;
}

const defaults = { maxBytes: 256 * 2 ** 20, ttlMs: HOUR } satisfies MemoryStoreOptions;

/**
 * Keeps payloads in this process, until it ends.
 *
 * @example
 * mediaGate({ maxBytes: 1_000_000, store: memoryStore() });
 */
export function memoryStore(options: MemoryStoreOptions = {}): Store {
  const settings = {
    ...defaults,
    ...checkOptions("memoryStore", options, { maxBytes: positive, ttlMs: positive }),
  };
  const ledger = new Ledger();
  const entries = new LRUCache<string, Uint8Array>({
    // The ledger makes room, and the cache only lets entries expire.
    maxSize: Number.MAX_SAFE_INTEGER,
    sizeCalculation: (bytes) => bytes.length,
    dispose: (_, key) => ledger.remove(key),
    ...(settings.ttlMs < MAX_DELAY_MS && { ttl: settings.ttlMs, ttlAutopurge: true }),
  });
  return createStore(
    {
      keyOf: (id) => id,
      async write(key, bytes, origin) {
        for (const old of ledger.makeRoom(bytes.length, origin, settings.maxBytes)) entries.delete(old);
        entries.set(key, bytes);
        ledger.add(key, { ...origin, size: bytes.length, usedAt: Date.now() });
      },
      read: async (key, length) => {
        const bytes = entries.get(key);
        ledger.noteUse(key);
        return bytes && Buffer.from(bytes.subarray(0, length)); // A copy, as any other store gives.
      },
      remove: async (key) => void entries.delete(key),
    },
    settings,
  );
}
