import { stat, statfs } from "node:fs/promises";
import pLimit from "p-limit";
import type { IncomingEntry } from "../usage-index.js";
import { FolderContents, type FolderLimits } from "./contents.js";
import { makeRoom, UNLISTED_FRACTION } from "./eviction.js";
import { WriterMark } from "./writer-mark.js";

/**
 * The bounds on the time between two sweeps. A sweep lists the folder and deletes expired entries. A large
 * folder takes long to list, so the shortest pause grows with the number of entries.
 */
const SWEEP_MS = { min: 1000, perEntry: 2, max: 10 * 60_000 };

/**
 * If the directory itself (its list of names) is this large, the first write doesn't wait for the first
 * sweep.
 */
const LONG_LISTING_BYTES = 2 ** 18;

/** From this many entries up, listing the folder costs more than maintaining a `WriterMark`. */
const MANY_ENTRIES = 2000;

/**
 * The disk space to allow beyond a file's size. A file takes whole blocks, and its name may take one more.
 */
const BLOCK_SLACK_BYTES = 8192;

/**
 * Keeps a folder within its size limit and free of expired entries, without locks, while other processes do
 * the same. After each listing this process gets an allowance: a small fraction of the limit that it may
 * write without listing again. Most writes therefore need no listing.
 */
export class FolderMaintainer {
  readonly contents: FolderContents;
  readonly #directory: string;
  readonly #maxBytes: number;
  /**
   * Running totals of this process's writes, in bytes: those it has begun, those that have ended, and the
   * value that `begun` may reach before room has to be checked again.
   */
  readonly #written: { begun: number; ended: number; allowed: number };
  readonly #mark: WriterMark;
  /**
   * The removal of another process's `WriterMark`, which shows that process that it is no longer the only
   * writer. It is done before the first write after each sweep.
   */
  #markRemoval: Promise<void> | undefined;
  /** Runs listings and evictions one at a time. */
  readonly #queue = pLimit(1);
  #nextListing: Promise<void> | undefined;
  #firstSweep: Promise<void> | undefined;
  #timer: { handle: NodeJS.Timeout; due: number } | undefined;

  constructor(directory: string, limits: FolderLimits) {
    this.contents = new FolderContents(directory, limits);
    this.#directory = directory;
    this.#mark = new WriterMark(directory);
    this.#maxBytes = limits.maxBytes;
    this.#written = { begun: 0, ended: 0, allowed: limits.maxBytes * UNLISTED_FRACTION };
    this.#firstSweep = this.#sweep().then(() => {
      this.#firstSweep = undefined;
    });
  }

  /** Lists the folder again. All calls that are made during one listing share the next listing. */
  list(): Promise<void> {
    this.#nextListing ??= this.#queue(() => {
      this.#nextListing = undefined;
      return this.contents.list();
    });
    return this.#nextListing;
  }

  /**
   * Runs `write` if there is room for the entry or room can be made, and returns whether it ran.
   *
   * The entry's partial (unfinished) file must already be in the folder. If two processes then ask at once,
   * at least one of them counts the other's file. Within a process, calls must not overlap.
   */
  async withRoom(incoming: IncomingEntry, write: () => Promise<void>): Promise<boolean> {
    // Wait for the first sweep, or a process that writes one entry and exits would never check the folder's
    // size.
    if (this.#firstSweep && (await stat(this.#directory)).size < LONG_LISTING_BYTES) await this.#firstSweep;
    this.#markRemoval ??= this.#mark.isOwn().then((isOwn) => (isOwn ? undefined : this.#mark.remove()));
    await this.#markRemoval;
    const written = this.#written;
    const takeAllowance = (): boolean => {
      const isAllowed = written.begun + incoming.size <= written.allowed;
      if (isAllowed) written.begun += incoming.size;
      return isAllowed;
    };
    if (!takeAllowance() && !(await this.#queue(async () => takeAllowance() || this.#admit(incoming))))
      return false;
    try {
      await write();
      return true;
    } finally {
      written.ended += incoming.size;
      // As soon as `SWEEP_MS` allows.
      this.#scheduleSweep(0);
    }
  }

  /**
   * Evicts entries after a write has failed because the disk or the user's quota is full. The limit is then
   * the folder's size plus the disk's free space.
   *
   * `disk.capacity` carries that limit from one attempt at the entry to the next. Deleting a file may free no
   * space, so the limit is lowered only while other processes succeed in writing.
   */
  makeRoomOnDisk(incoming: IncomingEntry, disk: { capacity: number; isQuota: boolean }): Promise<void> {
    return this.#queue(async () => {
      const { contents } = this;
      await contents.list();
      const { bavail, bsize } = disk.isQuota ? { bavail: 0, bsize: 0 } : await statfs(this.#directory);
      const used = contents.partials.reduce((sum, { bytesSoFar }) => sum + bytesSoFar, contents.usage.bytes);
      disk.capacity = Math.max(
        contents.foundNewEntries ? 0 : disk.capacity,
        used + bavail * bsize - BLOCK_SLACK_BYTES,
      );
      const reserved = this.#reserved + incoming.size;
      await makeRoom(contents, incoming, { limit: disk.capacity, maxBytes: this.#maxBytes, reserved });
    });
  }

  /** The bytes that the partial files in the folder will take when they are complete. */
  get #reserved(): number {
    return this.contents.partials.reduce((sum, { size }) => sum + size, 0);
  }

  /**
   * Makes room for an entry that is larger than the remaining allowance, renews the allowance, and returns
   * whether the entry fits. The folder is listed first, unless this process is known to be its only writer.
   */
  async #admit(incoming: IncomingEntry): Promise<boolean> {
    const [{ contents }, written] = [this, this.#written];
    let reserved = incoming.size;
    if (!(await this.#mark.isOwn())) {
      const isLarge = contents.count >= MANY_ENTRIES;
      await (isLarge ? this.#mark.set() : this.#mark.remove());
      await contents.list();
      // A second partial file is another process's. That process would finish it unnoticed, so this one can't
      // claim to be the only writer.
      if (isLarge && contents.partials.length > 1) await this.#mark.remove();
      reserved = this.#reserved;
    }
    const fits = await makeRoom(contents, incoming, { limit: this.#maxBytes, reserved });
    if (fits) written.begun += incoming.size;
    this.#renewAllowance(written.begun, reserved);
    return fits;
  }

  /**
   * Sets the allowance to the free room, up to `UNLISTED_FRACTION` of the limit. `counted` is how many of
   * this process's written bytes are already included in the folder's size or in `reserved`.
   */
  #renewAllowance(counted: number, reserved: number): void {
    const free = this.#maxBytes - this.contents.usage.bytes - reserved;
    this.#written.allowed = counted + Math.min(free, this.#maxBytes * UNLISTED_FRACTION);
  }

  /**
   * Lists the folder, which deletes expired entries, enforces the size limit, and schedules the next sweep.
   */
  async #sweep(): Promise<void> {
    const sweep = async (): Promise<void> => {
      const { begun, ended } = this.#written;
      await this.contents.list();
      // Nothing is evicted for partial files, since their writes may yet be refused. A store that has only
      // read doesn't enforce its limit.
      if (begun > 0) await makeRoom(this.contents, { size: 0 }, { limit: this.#maxBytes, reserved: 0 });
      this.#renewAllowance(ended, this.#reserved);
      this.#markRemoval = undefined;
    };
    // An error in listing the folder is ignored here. It is reported when an entry is written or read.
    await this.#queue(sweep).catch(() => {});
    this.#scheduleSweep(this.contents.nextExpiry - Date.now());
  }

  /** Schedules a sweep in `wantedMs`, within the bounds of `SWEEP_MS`, unless one is due sooner. */
  #scheduleSweep(wantedMs: number): void {
    const { min, perEntry, max } = SWEEP_MS;
    const ms = Math.min(Math.max(wantedMs, min, this.contents.count * perEntry), max);
    const due = performance.now() + ms;
    if (this.#timer && this.#timer.due <= due) return;
    clearTimeout(this.#timer?.handle);
    this.#timer = { handle: setTimeout(FolderMaintainer.#onTimer, ms, new WeakRef(this)).unref(), due };
  }

  /**
   * Static and given a `WeakRef`, so that the timer doesn't keep an unused store from being
   * garbage-collected. The timer doesn't keep the process alive either.
   */
  static #onTimer(reference: WeakRef<FolderMaintainer>): void {
    const maintainer = reference.deref();
    if (!maintainer) return;
    maintainer.#timer = undefined;
    void maintainer.#sweep();
  }
}
