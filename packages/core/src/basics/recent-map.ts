/**
 * A `Map` of bounded size, for keys of which a client or server can send any number. When it is full, it
 * evicts the entry that was set longest ago. Reading an entry doesn't make it more recent.
 */
export class RecentMap<Key, Value> extends Map<Key, Value> {
  readonly #maxEntries: number;

  constructor(maxEntries = 10_000) {
    super();
    this.#maxEntries = maxEntries;
  }

  override set(key: Key, value: Value): this {
    this.delete(key);
    if (this.size >= this.#maxEntries) this.delete(this.keys().next().value as Key);
    return super.set(key, value);
  }
}
