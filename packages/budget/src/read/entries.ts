// Remembers the ids of the store entries that this process has recently named in notes.

import type { RequestContext, Store, StoreEntry } from "@toolpipe/core";
import { offload, RecentMap, type StoreFailure } from "@toolpipe/core/internal";

/**
 * The latest ids for each store. A store keeps no trace of an expired entry, so only this record tells an
 * expired id from another server's. It selects the error message, and never grants access.
 */
const latestIds = new WeakMap<Store, RecentMap<string, IssuedIdInfo>>();

interface IssuedIdInfo {
  /** Set for a text that has no sections, so that a search of it needn't look for them. */
  hasNoSections?: boolean;
}

export function rememberId(store: Store, id: string, remembered: IssuedIdInfo = {}): void {
  latestIds.set(store, (latestIds.get(store) ?? new RecentMap<string, IssuedIdInfo>()).set(id, remembered));
}

export function issuedIdInfo(store: Store, id: string): IssuedIdInfo | undefined {
  return latestIds.get(store)?.get(id);
}

/**
 * Stores an entry that a note is about to name, and remembers its id, so that `read_result` can later say
 * that it has expired. Returns the id, or the reason why the store failed.
 */
export async function storeAndRemember(
  store: Store,
  entry: StoreEntry,
  context: RequestContext,
): Promise<{ id: string } | StoreFailure> {
  const kept = await offload(store, entry, context);
  if ("id" in kept) rememberId(store, kept.id);
  return kept;
}
