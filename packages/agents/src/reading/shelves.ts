// One `read_result` answers for all of an agent's clients and for its history, whichever store each of them was given.
import type { Store, StoreEntry } from "@toolpipe/core";
import { LRUCache } from "lru-cache";

const defaultStores = new Map<string, Promise<Store>>();
const storesInUse = new Set<WeakRef<Store>>();
const isInUse = new WeakSet<Store>();
const whenCollected = new FinalizationRegistry((reference: WeakRef<Store>) => storesInUse.delete(reference));

/** The store that was given, or this process's for the purpose. With two, a history's images push out no tool's data. */
export async function storeFor(purpose: "results" | "history", given: Store | undefined): Promise<Store> {
  if (!given && !defaultStores.has(purpose))
    defaultStores.set(
      purpose,
      import("@toolpipe/store/memory").then(({ memoryStore }) => memoryStore()),
    );
  const store = given ?? ((await defaultStores.get(purpose)) as Store);
  if (!isInUse.has(store)) {
    const reference = new WeakRef(store);
    isInUse.add(store);
    storesInUse.add(reference);
    whenCollected.register(store, reference);
  }
  return store;
}

/** Makes an entry anew from a conversation's history. */
export type Original = () => StoreEntry;

/** A map of the ids in the latest notes. */
export function byNoteId<Value extends object>(): LRUCache<string, Value> {
  return new LRUCache({ maxSize: 100_000, sizeCalculation: () => 1 });
}

const originals = byNoteId<WeakRef<Original>>();

/** Lets an id be read for as long as something else holds `original`, even if its store forgets it. */
export function lend(id: string, original: Original): void {
  originals.set(id, new WeakRef(original));
}

/** A store that writes to `own`, and reads wherever this process may have put an id. Ids can't be guessed. */
export function readingEverywhere(own: Store): Required<Store> {
  async function search<Found>(
    id: string,
    inHistory: (original: Original) => Found,
    inStore: (store: Store) => Promise<Found>,
  ): Promise<Found | undefined> {
    const original = originals.get(id)?.deref();
    if (original) return inHistory(original);
    const failures: unknown[] = [];
    for (const store of new Set([own, ...[...storesInUse].flatMap((each) => each.deref() ?? [])])) {
      const found = await inStore(store).catch(
        (error: unknown) => void (store === own && failures.push(error)),
      );
      if (found) return found;
    }
    if (failures.length > 0) throw failures[0];
    return undefined;
  }
  return {
    put: (entry, owner) => own.put(entry, owner),
    get: (id) =>
      search<StoreEntry | undefined>(
        id,
        (original) => original(),
        async (store) => store.get(id),
      ),
    has: async (id) =>
      (await search(
        id,
        () => true,
        async (store) => store.has?.(id) ?? (await store.get(id)) !== undefined,
      )) ?? false,
  };
}
