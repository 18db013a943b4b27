import type { StoreEntry } from "@toolpipe/core";

/** Whose an entry is, and of which result. */
export type Origin = Pick<StoreEntry, "account" | "batch">;

interface Entry extends Origin {
  size: number;
  usedAt: number;
}

/** An entry that nobody has read for this long is no longer being paged through. */
const IDLE_MS = 5 * 60_000;

/** Counts what a bounded store holds, and chooses the entries that make room. */
export class Ledger {
  /** Here and in each account, the entry that was used longest ago comes first. */
  readonly #entries = new Map<string, Entry>();
  readonly #accounts = new Map<string | undefined, { bytes: number; keys: Set<string> }>();
  #bytes = 0;

  add(key: string, entry: Entry): void {
    const account = this.#accounts.get(entry.account) ?? { bytes: 0, keys: new Set() };
    this.#accounts.set(entry.account, account);
    this.#entries.set(key, entry);
    account.keys.add(key);
    account.bytes += entry.size;
    this.#bytes += entry.size;
  }

  remove(key: string): Entry | undefined {
    const entry = this.#entries.get(key);
    const account = entry && this.#accounts.get(entry.account);
    if (!account) return undefined;
    this.#entries.delete(key);
    account.keys.delete(key);
    account.bytes -= entry.size;
    this.#bytes -= entry.size;
    if (account.keys.size === 0) this.#accounts.delete(entry.account);
    return entry;
  }

  noteUse(key: string): void {
    const entry = this.remove(key);
    if (entry) this.add(key, { ...entry, usedAt: Date.now() });
  }

  /** Takes entries off the ledger until a new one of this size fits, and gives their keys. */
  makeRoom(size: number, origin: Origin, maxBytes: number): string[] {
    const keys: string[] = [];
    while (this.#bytes + size > maxBytes && this.#entries.size > 0) {
      const key = this.#nextToGo(size, origin);
      this.remove(key);
      keys.push(key);
    }
    return keys;
  }

  /** An idle entry, or else one of the account that has the most: a caller's many results spare another's few. */
  #nextToGo(size: number, { account, batch }: Origin): string {
    const [[oldest = "", entry] = []] = this.#entries;
    if (entry && Date.now() - entry.usedAt >= IDLE_MS) return oldest;
    let [chosen, most] = [oldest, 0];
    for (const [name, { bytes, keys }] of this.#accounts) {
      const [key = ""] = keys;
      const share = bytes + (name === account ? size : 0);
      if (share > most && (!batch || this.#entries.get(key)?.batch !== batch)) [chosen, most] = [key, share];
    }
    return chosen;
  }
}
