import { OrderedMap } from "@js-sdsl/ordered-map";
import type { Origin } from "./store.js";

/** An entry that nobody has read for this long is idle: it is no longer being paged through. */
export const IDLE_MS = 5 * 60_000;

/** An entry that is to be added. */
export interface Incoming extends Origin {
  size: number;
}

/** An entry that a store holds. */
export interface Held extends Incoming {
  /** When it was last written or read. It must not change while the entry is on a ledger. */
  usedAt: number;
  /** Orders the entries that were used in the same millisecond. No two have the same. */
  serial: number;
}

/** The entries of one caller, session or process. */
interface Account<Entry> {
  name: string | undefined;
  bytes: number;
  serial: number;
  entries: OrderedMap<Entry, undefined>;
}

/** An entry must not make room for another of its own result, whose links have yet to be sent. */
export function isOfSameResult(entry: Held, { batch }: Incoming): boolean {
  return batch !== undefined && entry.batch === batch;
}

function byUse(a: Held, b: Held): number {
  return a.usedAt - b.usedAt || a.serial - b.serial;
}

/** The map's own iterator copies all of it before it gives the first key. */
function* keysOf<Key>(map: OrderedMap<Key, undefined>): Generator<Key> {
  for (const [at, end] = [map.begin(), map.end()]; !at.equals(end); at.next()) yield at.pointer[0];
}

/** Counts what a bounded store holds, and finds the entries that could make room without going through the others. */
export class Ledger<Entry extends Held> {
  readonly #entries = new OrderedMap<Entry, undefined>([], byUse);
  readonly #accounts = new Map<string | undefined, Account<Entry>>();
  readonly #largestFirst = new OrderedMap<Account<Entry>, undefined>(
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
    this.#count(account, entry.size);
  }

  /** Gives `false` for an entry that is not on the ledger. */
  remove(entry: Entry): boolean {
    const account = this.#accounts.get(entry.account);
    if (!account || !this.#entries.eraseElementByKey(entry)) return false;
    account.entries.eraseElementByKey(entry);
    this.#count(account, -entry.size);
    return true;
  }

  #count(account: Account<Entry>, bytes: number): void {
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

  /** The entry that was used longest ago, of one account or of all. It is none of the incoming entry's own result. */
  oldest(incoming: Incoming, account?: Account<Entry>): Entry | undefined {
    for (const entry of keysOf(account?.entries ?? this.#entries))
      if (!isOfSameResult(entry, incoming)) return entry;
    return undefined;
  }

  /** The oldest entry of the account that would have the most with the incoming one, among those that have one to give. */
  oldestOfLargest(incoming: Incoming): Entry | undefined {
    const own = this.#accounts.get(incoming.account);
    const ownOldest = own && this.oldest(incoming, own);
    for (const account of keysOf(this.#largestFirst)) {
      if (own && ownOldest && own.bytes + incoming.size >= account.bytes) break;
      const entry = this.oldest(incoming, account);
      if (entry) return entry;
    }
    return ownOldest;
  }
}
