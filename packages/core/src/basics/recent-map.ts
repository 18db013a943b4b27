/** A map for what a peer can hand out without end. Once it is full, it forgets the entry that was set longest ago. */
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
