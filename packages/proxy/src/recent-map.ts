const MAX_ENTRIES = 10_000;

/** A map for what a server can hand out without end. It forgets the entries that were set longest ago. */
export class RecentMap<Key, Value> extends Map<Key, Value> {
  override set(key: Key, value: Value): this {
    this.delete(key);
    if (this.size >= MAX_ENTRIES) this.delete(this.keys().next().value as Key);
    return super.set(key, value);
  }
}
