import type { Store } from "@toolpipe/core";
import { originals, storesInUse } from "./registry.js";

/** A store that writes to `own`, and reads wherever this process may have put an id. Ids can't be guessed. */
export function readingEverywhere(own: Store): Required<Store> {
  /** Only a failure of `own` is told, and only if no other store has the entry. */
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
    get: async (id) => originals.get(id)?.() ?? findIn(async (store) => store.get(id)),
    has: async (id) =>
      !!(originals.get(id) ?? (await findIn(async (store) => store.has?.(id) ?? store.get(id)))),
  };
}
