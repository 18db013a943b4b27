// `memoryStore`. This file is also the entry point `@toolpipe/store/memory`, for bundles that can't import
// Node's modules.

import type { Store } from "@toolpipe/core";
import { checkOptions } from "@toolpipe/core/kit";
import { createStore, DEFAULT_MEMORY_BYTES, HOUR, limitRules, onFirstUse } from "./store.js";

export interface MemoryStoreOptions {
  /**
   * The most bytes to keep. When the store is full, it evicts entries that nobody has read for five minutes,
   * oldest first, and then the oldest entries of the caller or session that holds the most. Default: 256 MiB.
   */
  maxBytes?: number;
  /** How long an entry can be read after it was stored, in milliseconds. Default: one hour. */
  ttlMs?: number;
}

const defaults = { maxBytes: DEFAULT_MEMORY_BYTES, ttlMs: HOUR } satisfies MemoryStoreOptions;

/**
 * Creates a store that keeps entries in this process's memory, so they are lost when the process ends.
 *
 * @example
 * mediaGate({ maxBytes: 1_000_000, store: memoryStore() });
 */
export function memoryStore(options: MemoryStoreOptions = {}): Store {
  const settings = { ...defaults, ...checkOptions("memoryStore", options, limitRules) };
  const getBackend = onFirstUse(async () => (await import("./memory-backend.js")).memoryBackend(settings));
  return createStore(getBackend, settings);
}
