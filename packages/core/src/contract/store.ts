/** One item in a store: its bytes and their type. */
export interface StoreEntry {
  data: Uint8Array;
  mimeType: string;
  /**
   * Passed to `put`: the same object for all entries of one result. A store that evicts entries to make room
   * must refuse an entry rather than evict another of the same batch, whose link has not been sent yet.
   */
  batch?: object;
  /**
   * Passed to `put`: an opaque name for the caller or session. A store of limited size divides its space
   * between accounts.
   */
  account?: string;
}

/**
 * Keeps the data that middleware removes from results, so that it can be read later. `owner` is an opaque
 * name for an authenticated caller. An entry that was put with an owner must be returned to that owner alone.
 */
export interface Store {
  /** Stores an entry atomically. Returns a new id that can't be guessed and is safe in a URI. */
  put(entry: StoreEntry, owner?: string): Promise<string>;
  /**
   * Returns `undefined` if the entry is unknown, has expired or has another owner. `id` is untrusted: it may
   * be any text that a caller sent.
   */
  get(id: string, owner?: string): Promise<StoreEntry | undefined>;
  /**
   * Whether `get` would return an entry, without reading its data. With this method, `read_result` doesn't
   * fetch the whole entry for each page.
   */
  has?(id: string, owner?: string): Promise<boolean>;
}

/**
 * Why a store could not be used, in words that are safe to send to a caller. The underlying error has gone to
 * `onError`.
 */
export interface StoreFailure {
  failure: string;
  /** Set if the entry's bytes have changed since they were stored, so that a retry won't help. */
  isDamaged?: true;
}
