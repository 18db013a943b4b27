import type { Store } from "@toolpipe/core";
import { checkOptions } from "@toolpipe/core/kit";
import { createStore, HOUR, limitRules, MEMORY_BYTES, onFirstUse } from "./store.js";

export interface MemoryStoreOptions {
  /** The most to keep; idle entries make room, and then those of the caller who has the most. 256 MiB. */
  maxBytes?: number;
  /** How long an entry can be read. One hour. */
  ttlMs?: number;
}

const defaults = { maxBytes: MEMORY_BYTES, ttlMs: HOUR } satisfies MemoryStoreOptions;

/**
 * Keeps payloads in this process, until it ends.
 *
 * @example
 * mediaGate({ maxBytes: 1_000_000, store: memoryStore() });
 */
export function memoryStore(options: MemoryStoreOptions = {}): Store {
  const settings = { ...defaults, ...checkOptions("memoryStore", options, limitRules) };
  const getBackend = onFirstUse(async () => (await import("./memory-backend.js")).memoryBackend(settings));
  return createStore(getBackend, settings);
}
