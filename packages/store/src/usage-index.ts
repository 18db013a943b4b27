// Tracks the size and last use of each entry in a store that has a size limit, so that the memory and folder
// backends can choose what to evict. Each entry belongs to an account: its caller, its HTTP session, or else
// the store that wrote it.

import { OrderedMap } from "@js-sdsl/ordered-map";
import type { EntryOrigin } from "./store.js";

/** An entry that nobody has read for this long is idle: no model is paging through it any more. */
export const IDLE_MS = 5 * 60_000;

/** An entry that is about to be written, and may need room. Its `size` is in bytes. */
export interface IncomingEntry extends EntryOrigin {
  size: number;
}

/** An entry that a store holds. */
export interface TrackedEntry extends IncomingEntry {
  /**
   * When the entry was last written or read. It is a sort key, so it must not change while the entry is in a
   * `UsageIndex`.
   */
  usedAt: number;
  /** A unique, increasing number, which orders entries that were used in the same millisecond. */
  serial: number;
}

/** The entries of one caller, session or process. */
interface AccountUsage<Entry> {
  name: string | undefined;
  bytes: number;
  /** A unique number, which orders accounts of the same size. */
  serial: number;
  entries: OrderedMap<Entry, undefined>;
}

/**
 * Whether two entries come from the same tool result. One must not be evicted for the other, because the
 * result's links have yet to be sent.
 */
export function isOfSameResult(entry: TrackedEntry, { batch }: IncomingEntry): boolean {
  return batch !== undefined && entry.batch === batch;
}

function byUse(a: TrackedEntry, b: TrackedEntry): number {
  return a.usedAt - b.usedAt || a.serial - b.serial;
}

/**
 * Iterates over a map's keys in order. The map's own iterator copies the whole map before it yields anything.
 */
function* lazyKeys<Key>(map: OrderedMap<Key, undefined>): Generator<Key> {
  for (const [at, end] = [map.begin(), map.end()]; !at.equals(end); at.next()) yield at.pointer[0];
}

/**
 * Counts a store's bytes, in total and for each account. It keeps entries sorted by last use and accounts
 * sorted by size, so that a candidate for eviction is found without a scan.
 */
export class UsageIndex<Entry extends TrackedEntry> {
  readonly #entries = new OrderedMap<Entry, undefined>([], byUse);
  readonly #accounts = new Map<string | undefined, AccountUsage<Entry>>();
  readonly #largestFirst = new OrderedMap<AccountUsage<Entry>, undefined>(
    [],
    (a, b) => b.bytes - a.bytes || a.serial - b.serial,
  );
  #bytes = 0;

  get bytes(): number {
    return this.#bytes;
  }

  get accountCount(): number {
    return this.#accounts.size;
  }

  bytesOf(account: string | undefined): number {
    return this.#accounts.get(account)?.bytes ?? 0;
  }

  add(entry: Entry): void {
    const account = this.#accounts.get(entry.account) ?? {
      name: entry.account,
      bytes: 0,
      serial: entry.serial,
      entries: new OrderedMap<Entry, undefined>([], byUse),
    };
    this.#entries.setElement(entry, undefined);
    account.entries.setElement(entry, undefined);
    this.#adjustBytes(account, entry.size);
  }

  /** Removes an entry. Returns `false` if it was not in the index. */
  remove(entry: Entry): boolean {
    const account = this.#accounts.get(entry.account);
    if (!account || !this.#entries.eraseElementByKey(entry)) return false;
    account.entries.eraseElementByKey(entry);
    this.#adjustBytes(account, -entry.size);
    return true;
  }

  /**
   * Changes an account's size by `bytes`, and sorts the account again. An account with no entries is dropped.
   */
  #adjustBytes(account: AccountUsage<Entry>, bytes: number): void {
    this.#largestFirst.eraseElementByKey(account);
    account.bytes += bytes;
    this.#bytes += bytes;
    if (account.entries.empty()) return void this.#accounts.delete(account.name);
    this.#accounts.set(account.name, account);
    this.#largestFirst.setElement(account, undefined);
  }

  oldestFirst(): Entry[] {
    return Array.from(this.#entries, ([entry]) => entry);
  }

  /**
   * The least recently used entry, of one account or of all. Entries from the same result as `incoming` are
   * skipped.
   */
  oldest(incoming: IncomingEntry, account?: AccountUsage<Entry>): Entry | undefined {
    for (const entry of lazyKeys(account?.entries ?? this.#entries))
      if (!isOfSameResult(entry, incoming)) return entry;
    return undefined;
  }

  /**
   * The least recently used entry of the largest account that has an entry to evict. The size of `incoming`
   * counts toward its own account.
   */
  oldestOfLargest(incoming: IncomingEntry): Entry | undefined {
    const own = this.#accounts.get(incoming.account);
    const ownOldest = own && this.oldest(incoming, own);
    for (const account of lazyKeys(this.#largestFirst)) {
      if (own && ownOldest && own.bytes + incoming.size >= account.bytes) break;
      const entry = this.oldest(incoming, account);
      if (entry) return entry;
    }
    return ownOldest;
  }
}
