import type { Store } from "@toolpipe/core";
import { historyEntries, storesInUse } from "./registry.js";

/**
 * Makes a store for `read_result`, which has to find ids from every call of `mcpTools` and `compactHistory`.
 * It writes to `own`. It reads from the histories that are still in memory, then from `own`, then from every
 * other store in use in this process. That is safe because ids can't be guessed.
 */
export function readingFromAllStores(own: Store): Required<Store> {
  /**
   * Looks in each store in turn. Only an error from `own` is thrown, and only if no other store has the
   * entry.
   */
  async function findIn<Found>(look: (store: Store) => Promise<Found>): Promise<Found | undefined> {
    const inOwn = look(own);
    for (const store of new Set([own, ...storesInUse()])) {
      const found = await (store === own ? inOwn : look(store)).catch(() => undefined);
      if (found) return found;
    }
    return inOwn;
  }
  return {
    put: (entry, owner) => own.put(entry, owner),
    get: async (id) => historyEntries.get(id)?.() ?? findIn(async (store) => store.get(id)),
    has: async (id) =>
      !!(historyEntries.get(id) ?? (await findIn(async (store) => store.has?.(id) ?? store.get(id)))),
  };
}
