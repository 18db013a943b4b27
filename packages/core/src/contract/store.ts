/** A payload in a store. */
export interface StoreEntry {
  data: Uint8Array;
  mimeType: string;
  /**
   * In `put`, one object for all the entries of one result. A store that makes room by forgetting refuses an entry
   * that would push out another of its batch, whose link has yet to be sent.
   */
  batch?: object;
  /** In `put`, an opaque name for the caller or session that the entry is for. A bounded store shares its room by it. */
  account?: string;
}

/**
 * Where offloaded payloads live. `owner` is an opaque name for an authenticated caller: an entry that was put
 * with one is given to that owner alone.
 */
export interface Store {
  /** Keeps an entry, whole or not at all, under a new id that can't be guessed and is safe in a URI. */
  put(entry: StoreEntry, owner?: string): Promise<string>;
  /** `undefined` if the id is unknown, has expired or is another's. It may be any text that a caller sent. */
  get(id: string, owner?: string): Promise<StoreEntry | undefined>;
  /** Whether `get` would give an entry, without reading its data. With it, each page of a result costs the same. */
  has?(id: string, owner?: string): Promise<boolean>;
}

/** Why a store could not be used, in words that are safe for a peer. The cause has gone to `onError`. */
export interface StoreFailure {
  failure: string;
  /** The entry's bytes are no longer those that were stored, so that trying again won't help. */
  isDamaged?: true;
}
