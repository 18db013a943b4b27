// The entries in a store that `read_result` is asked about.

import type { RequestContext, Store, StoreEntry } from "@toolpipe/core";
import { offload, RecentMap, type StoreFailure } from "@toolpipe/core/internal";

/** A store forgets an entry whole, so only this tells an id that has expired from another server's. It decides on a message. */
const latestIds = new WeakMap<Store, RecentMap<string, Remembered>>();

interface Remembered {
  /** Set for a text that has no sections, so that a search of it needn't look for them. */
  hasNoPlaces?: boolean;
}

export function rememberId(store: Store, id: string, remembered: Remembered = {}): void {
  latestIds.set(store, (latestIds.get(store) ?? new RecentMap<string, Remembered>()).set(id, remembered));
}

export function rememberedOf(store: Store, id: string): Remembered | undefined {
  return latestIds.get(store)?.get(id);
}

/** Stores an entry that a note is about to name. */
export async function keep(
  store: Store,
  entry: StoreEntry,
  context: RequestContext,
): Promise<{ id: string } | StoreFailure> {
  const kept = await offload(store, entry, context);
  if ("id" in kept) rememberId(store, kept.id);
  return kept;
}
