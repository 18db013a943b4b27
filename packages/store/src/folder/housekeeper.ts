import { stat, statfs } from "node:fs/promises";
import pLimit from "p-limit";
import type { Incoming } from "../ledger.js";
import { Contents, type FolderLimits } from "./contents.js";
import { makeRoom, UNLISTED_PART } from "./eviction.js";
import { WriterMark } from "./writer-mark.js";

/** The bounds on the time between two sweeps. A large folder takes long to list, so its least pause grows with it. */
const SWEEP_MS = { least: 1000, forEachEntry: 2, most: 10 * 60_000 };

/** The size of a directory's own list of names, past which the first entry doesn't wait for the first listing. */
const LONG_LISTING_BYTES = 2 ** 18;

/** With this many entries, a listing costs more than keeping a `WriterMark`. */
const MANY_ENTRIES = 2000;

/** A file takes whole blocks, and its name may take one more. */
const BLOCK_SLACK_BYTES = 8192;

/**
 * Keeps a folder within its limit and free of expired entries, alongside other processes that do the same. After each
 * listing this process may write a small part of the limit, so most entries cost no listing.
 */
export class Housekeeper {
  readonly contents: Contents;
  readonly #directory: string;
  readonly #maxBytes: number;
  /** Counts of the bytes that this process has written: all that it has begun, those that have ended, and the most that it may begin. */
  readonly #written: { begun: number; ended: number; allowed: number };
  readonly #mark: WriterMark;
  /** The removal of another process's mark, before the first write that a sweep has allowed. */
  #announcement: Promise<void> | undefined;
  readonly #inTurn = pLimit(1);
  #nextListing: Promise<void> | undefined;
  #firstSweep: Promise<void> | undefined;
  #timer: { handle: NodeJS.Timeout; due: number } | undefined;

  constructor(directory: string, limits: FolderLimits) {
    this.contents = new Contents(directory, limits);
    this.#directory = directory;
    this.#mark = new WriterMark(directory);
    this.#maxBytes = limits.maxBytes;
    this.#written = { begun: 0, ended: 0, allowed: limits.maxBytes * UNLISTED_PART };
    this.#firstSweep = this.#sweep().then(() => {
      this.#firstSweep = undefined;
    });
  }

  /** Lists the folder anew. All who ask while one listing is going on share the next. */
  list(): Promise<void> {
    this.#nextListing ??= this.#inTurn(() => {
      this.#nextListing = undefined;
      return this.contents.list();
    });
    return this.#nextListing;
  }

  /**
   * Runs `write` if there is room for an entry, and else gives `false`. The entry's unfinished file must be in the
   * folder already: of two processes that ask at once, at least one then counts the other's.
   * This process asks for one entry at a time.
   */
  async withRoom(incoming: Incoming, write: () => Promise<void>): Promise<boolean> {
    // A process that writes one entry and ends would otherwise never look at the folder.
    if (this.#firstSweep && (await stat(this.#directory)).size < LONG_LISTING_BYTES) await this.#firstSweep;
    this.#announcement ??= this.#mark.isOwn().then((isOwn) => (isOwn ? undefined : this.#mark.remove()));
    await this.#announcement;
    const written = this.#written;
    const take = (): boolean => {
      const isAllowed = written.begun + incoming.size <= written.allowed;
      if (isAllowed) written.begun += incoming.size;
      return isAllowed;
    };
    if (!take() && !(await this.#inTurn(async () => take() || this.#admit(incoming)))) return false;
    try {
      await write();
      return true;
    } finally {
      written.ended += incoming.size;
      this.#sweepIn(0);
    }
  }

  /**
   * Makes room on a disk that has refused an entry, by taking what the disk can hold for the limit. `capacity` is that
   * limit as of the entry's last attempt. Deleting may free nothing, so it falls only while others succeed in writing.
   */
  makeRoomOnDisk(incoming: Incoming, disk: { capacity: number; isQuota: boolean }): Promise<void> {
    return this.#inTurn(async () => {
      const { contents } = this;
      await contents.list();
      const { bavail, bsize } = disk.isQuota ? { bavail: 0, bsize: 0 } : await statfs(this.#directory);
      const used = contents.partials.reduce((sum, { bytesSoFar }) => sum + bytesSoFar, contents.ledger.bytes);
      disk.capacity = Math.max(
        contents.hasGrown ? 0 : disk.capacity,
        used + bavail * bsize - BLOCK_SLACK_BYTES,
      );
      const reserved = this.#reserved + incoming.size;
      await makeRoom(contents, incoming, { limit: disk.capacity, maxBytes: this.#maxBytes, reserved });
    });
  }

  get #reserved(): number {
    return this.contents.partials.reduce((sum, { size }) => sum + size, 0);
  }

  /** Counts what the folder holds, and makes room for an entry that is more than this process may still write. */
  async #admit(incoming: Incoming): Promise<boolean> {
    const [{ contents }, written] = [this, this.#written];
    let reserved = incoming.size;
    if (!(await this.#mark.isOwn())) {
      const isLarge = contents.count >= MANY_ENTRIES;
      await (isLarge ? this.#mark.set() : this.#mark.remove());
      await contents.list();
      // A file that another process has begun would end up in the folder unseen.
      if (isLarge && contents.partials.length > 1) await this.#mark.remove();
      reserved = this.#reserved;
    }
    const fits = await makeRoom(contents, incoming, { limit: this.#maxBytes, reserved });
    if (fits) written.begun += incoming.size;
    this.#allowFrom(written.begun, reserved);
    return fits;
  }

  #allowFrom(counted: number, reserved: number): void {
    const free = this.#maxBytes - this.contents.ledger.bytes - reserved;
    this.#written.allowed = counted + Math.min(free, this.#maxBytes * UNLISTED_PART);
  }

  async #sweep(): Promise<void> {
    const sweep = async (): Promise<void> => {
      const { begun, ended } = this.#written;
      await this.contents.list();
      // An unfinished file may yet be refused, so nothing is deleted for it. A store that only reads keeps no limit.
      if (begun > 0) await makeRoom(this.contents, { size: 0 }, { limit: this.#maxBytes, reserved: 0 });
      this.#allowFrom(ended, this.#reserved);
      this.#announcement = undefined;
    };
    // A folder that can't be listed is reported when an entry is written or read.
    await this.#inTurn(sweep).catch(() => {});
    this.#sweepIn(this.contents.nextExpiry - Date.now());
  }

  #sweepIn(wantedMs: number): void {
    const { least, forEachEntry, most } = SWEEP_MS;
    const ms = Math.min(Math.max(wantedMs, least, this.contents.count * forEachEntry), most);
    const due = performance.now() + ms;
    if (this.#timer && this.#timer.due <= due) return;
    clearTimeout(this.#timer?.handle);
    this.#timer = { handle: setTimeout(Housekeeper.#wake, ms, new WeakRef(this)).unref(), due };
  }

  /** The timer keeps neither the process nor a store that is no longer used. */
  static #wake(reference: WeakRef<Housekeeper>): void {
    const keeper = reference.deref();
    if (!keeper) return;
    keeper.#timer = undefined;
    void keeper.#sweep();
  }
}
