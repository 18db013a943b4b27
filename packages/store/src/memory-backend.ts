import { MAX_DELAY_MS } from "@toolpipe/core/internal";
import { LRUCache } from "lru-cache";
import { concatBytes } from "./bytes.js";
import type { StoreBackend, StoreLimits } from "./store.js";
import { IDLE_MS, type IncomingEntry, type TrackedEntry, UsageIndex } from "./usage-index.js";

interface MemoryEntry extends TrackedEntry {
  id: string;
  bytes: Uint8Array;
}

/**
 * Creates a backend that keeps bytes in this process. When it is full, it evicts idle entries, oldest first,
 * and then the oldest entries of the largest account (a caller or session). `write` throws an error with the
 * code `EFBIG` if that can't make room.
 */
export function memoryBackend({ maxBytes, ttlMs }: StoreLimits): StoreBackend {
  const now = forwardClock();
  const usage = new UsageIndex<MemoryEntry>();
  const entries = new LRUCache<string, MemoryEntry>({
    // The LRU cache is used only to expire entries. `write` does the evicting, with the help of `usage`.
    maxSize: Number.MAX_SAFE_INTEGER,
    sizeCalculation: ({ size }) => size,
    dispose: (entry) => usage.remove(entry),
    // A timer can't wait longer than `MAX_DELAY_MS`. A longer lifetime is enforced when the entry is read.
    ...(ttlMs < MAX_DELAY_MS && { ttl: ttlMs, ttlAutopurge: true }),
  });
  let serial = 0;

  function nextToEvict(incoming: IncomingEntry): MemoryEntry | undefined {
    const oldest = usage.oldest(incoming);
    return oldest && now() - oldest.usedAt >= IDLE_MS ? oldest : usage.oldestOfLargest(incoming);
  }

  return {
    async write(id, bytes, { account, batch }) {
      const size = bytes.length;
      while (usage.bytes + size > maxBytes) {
        const old = size <= maxBytes && nextToEvict({ account, batch, size });
        if (!old) throw Object.assign(new Error("The result doesn't fit in memory"), { code: "EFBIG" });
        entries.delete(old.id);
      }
      const entry = { id, bytes, account, batch, size, usedAt: now(), serial: serial++ };
      entries.set(id, entry);
      usage.add(entry);
    },
    async read(id, length) {
      const entry = entries.get(id);
      if (!entry) return undefined;
      usage.remove(entry);
      usage.add(Object.assign(entry, { usedAt: now(), serial: serial++ }));
      return concatBytes(entry.bytes.subarray(0, length)); // A copy, as the other backends return.
    },
    remove: async (id) => void entries.delete(id),
  };
}

/**
 * Returns a clock, in milliseconds, that doesn't go back when the system's clock is set back. A new entry
 * therefore never counts as older than an earlier one.
 */
function forwardClock(): () => number {
  let [latest, elapsed] = [Date.now(), 0];
  return () => {
    const now = Date.now();
    [latest, elapsed] = [now, elapsed + Math.max(now - latest, 0)];
    return elapsed;
  };
}
