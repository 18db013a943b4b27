import { closeSync, fstatSync, openSync, readSync, statSync, unlinkSync, utimesSync } from "node:fs";
import { sep } from "node:path";
import { decodeHeader, USUAL_HEADER_BYTES } from "../format.js";
import { type Held, Ledger } from "../ledger.js";
import type { Limits } from "../store.js";
import { codeOf, eachInSlices, ifPossible, namesIn } from "./files.js";
import { type FileFacts, keyOfName, keysOf, readEntryName, readPartialName } from "./names.js";

/** A time that is further ahead than this was taken before the clock was set back. Machines' clocks differ a little. */
const CLOCK_SLACK_MS = 2000;

/** A file that is still unfinished after this long is deleted. If its writer lives, that keeps the entry in memory. */
const ABANDONED_MS = 60_000;

export interface FolderLimits extends Limits {
  /** How long after it was last written or read an entry is no longer in use. */
  idleMs: number;
}

/** An entry's file. */
export interface EntryFile extends Omit<Held, "account">, FileFacts {
  name: string;
  /** The number of the latest listing that has found it. */
  listing: number;
  /** When it expires by today's clock, if it was written before the clock was set back. */
  expiresAfterSetBack?: number;
}

/** A file that is being written. */
export interface PartialFile {
  name: string;
  /** The size that it will have. */
  size: number;
  bytesSoFar: number;
  /** When this process first found it, by `performance.now()`. */
  firstSeen: number;
}

/** What this process knows of the files in a folder, as of its latest listing. Files with other names are never touched. */
export class Contents {
  /** The entries that count toward this store's limit. */
  readonly ledger = new Ledger<EntryFile>();
  /** The unfinished files that do. */
  partials: PartialFile[] = [];
  /** Whether the latest listing has found an entry that was new to this process. */
  hasGrown = false;
  nextExpiry = Infinity;
  readonly #directory: string;
  readonly #limits: FolderLimits;
  /** All entries, by their keys. */
  readonly #files = new Map<string, EntryFile>();
  #listings = 0;
  #serial = 0;

  constructor(directory: string, limits: FolderLimits) {
    this.#directory = directory;
    this.#limits = limits;
  }

  get count(): number {
    return this.#files.size;
  }

  pathOf(name: string): string {
    return this.#directory + sep + name;
  }

  find(id: string): EntryFile | undefined {
    const [key, plainKey] = keysOf(id);
    return this.#files.get(key) ?? this.#files.get(plainKey);
  }

  add(name: string, facts: FileFacts & Pick<Held, "batch">): void {
    const key = keyOfName(name);
    const file = { name, usedAt: facts.writtenAt, serial: this.#serial++, listing: this.#listings, ...facts };
    this.#forget(this.#files.get(key));
    this.#files.set(key, file);
    if (file.limit <= this.#limits.maxBytes) this.ledger.add(file);
  }

  /** Puts a file back that was taken off the ledger, unless it has been deleted meanwhile. */
  recount(file: EntryFile): void {
    if (this.#files.get(keyOfName(file.name)) === file) this.ledger.add(file);
  }

  delete(file: EntryFile): void {
    this.#forget(file);
    ifPossible(() => unlinkSync(this.pathOf(file.name)));
  }

  #forget(file: EntryFile | undefined): void {
    if (!file) return;
    this.#files.delete(keyOfName(file.name));
    this.ledger.remove(file);
  }

  /** Lists the folder, and deletes the entries that have expired and the files of writers that have died. */
  async list(): Promise<void> {
    const listing = ++this.#listings;
    const seenBefore = new Map(this.partials.map(({ name, firstSeen }) => [name, firstSeen]));
    [this.partials, this.hasGrown, this.nextExpiry] = [[], false, Infinity];
    for await (const names of namesIn(this.#directory)) {
      await eachInSlices(names, (name) => {
        const known = this.#files.get(keyOfName(name));
        if (known?.name === name) known.listing = listing;
        else this.#meet(name, seenBefore.get(name));
      });
    }
    const now = Date.now();
    await eachInSlices(this.#files.values(), (file) => {
      if (file.listing < listing) return this.#forget(file);
      const expires = file.writtenAt > now + CLOCK_SLACK_MS ? this.#expiryAfterSetBack(file) : file.expires;
      if (expires <= now) return this.delete(file);
      this.nextExpiry = Math.min(this.nextExpiry, expires);
      if (file.usedAt > now + CLOCK_SLACK_MS) this.#setUsedAt(file, file.usedAt);
    });
  }

  /** `firstSeen` is set for an unfinished file that the listing before has found too. */
  #meet(name: string, firstSeen: number | undefined): void {
    const named = readEntryName(name);
    const facts = named === "plain" ? ifPossible(() => this.#readFacts(name)) : named;
    if (facts) {
      this.add(name, facts);
      this.hasGrown = true;
    } else this.#meetPartial(name, firstSeen);
  }

  #readFacts(name: string): FileFacts {
    const descriptor = openSync(this.pathOf(name), "r");
    try {
      const { size, mtimeMs: writtenAt } = fstatSync(descriptor);
      const start = Buffer.allocUnsafe(USUAL_HEADER_BYTES);
      const header = ifPossible(() => decodeHeader(start.subarray(0, readSync(descriptor, start))));
      const expires = header ? (header.expires ?? Infinity) : writtenAt + this.#limits.ttlMs;
      return { account: header?.owner ?? "", size, writtenAt, expires, limit: 0 };
    } finally {
      closeSync(descriptor);
    }
  }

  #meetPartial(name: string, firstSeen = performance.now()): void {
    const facts = readPartialName(name);
    if (!facts) return;
    // A file that is no longer there may have been finished since it was listed, so it still counts.
    const { size: bytesSoFar = 0, mtimeMs = Date.now() } =
      ifPossible(() => statSync(this.pathOf(name))) ?? {};
    const { size = bytesSoFar, limit = 0, writtenAt = mtimeMs, pid } = facts;
    // The clock may have been set, so it judges only a writer that can't be asked. A file server has a clock of its own.
    const isDead =
      pid === undefined
        ? [writtenAt, mtimeMs].every((time) => Math.abs(Date.now() - time) >= ABANDONED_MS)
        : hasEnded(pid);
    if (isDead || performance.now() - firstSeen >= ABANDONED_MS)
      ifPossible(() => unlinkSync(this.pathOf(name)));
    else if (limit <= this.#limits.maxBytes) this.partials.push({ name, size, bytesSoFar, firstSeen });
  }

  /**
   * An entry from the future would outstay its lifetime by as much as the clock was set back. Its lifetime starts again
   * from its file's time instead. Its name stays, since it may be today's clock that is wrong.
   */
  #expiryAfterSetBack(file: EntryFile): number {
    if (file.expiresAfterSetBack === undefined) {
      const now = Date.now();
      const start = Math.min(this.#modifiedAt(file) ?? now, now);
      if (start === now) ifPossible(() => utimesSync(this.pathOf(file.name), new Date(now), new Date(now)));
      file.expiresAfterSetBack = start + (file.expires - file.writtenAt);
    }
    return Math.min(file.expiresAfterSetBack, file.expires);
  }

  isIdle(file: EntryFile): boolean {
    return Date.now() - file.usedAt >= this.#limits.idleMs;
  }

  isIdleByFileTime(file: EntryFile): boolean {
    return Date.now() - (this.#modifiedAt(file) ?? 0) >= this.#limits.idleMs;
  }

  /** A reader in any process sets a file's time. This moves a file up the ledger if one has, and says whether it did. */
  catchUpOnUse(file: EntryFile): boolean {
    const readAt = this.#modifiedAt(file) ?? 0;
    if (readAt <= file.usedAt || readAt > Date.now() + CLOCK_SLACK_MS) return false;
    this.#setUsedAt(file, readAt);
    return true;
  }

  #modifiedAt({ name }: EntryFile): number | undefined {
    return ifPossible(() => statSync(this.pathOf(name), { throwIfNoEntry: false }))?.mtimeMs;
  }

  /** A use that lies in the future came before the clock was set back, and so before those that are going on. */
  #setUsedAt(file: EntryFile, time: number): void {
    const [isCounted, now] = [this.ledger.remove(file), Date.now()];
    file.usedAt = time > now + CLOCK_SLACK_MS ? now - this.#limits.idleMs : time;
    if (isCounted) this.ledger.add(file);
  }
}

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}
