// This process's in-memory view of a store's folder, which other processes may change at any time. The view
// is refreshed by listing the folder. A "partial" file is an entry that is still being written.

import { closeSync, fstatSync, openSync, readSync, statSync, unlinkSync, utimesSync } from "node:fs";
import { sep } from "node:path";
import { decodeHeader, USUAL_HEADER_BYTES } from "../format.js";
import type { StoreLimits } from "../store.js";
import { type TrackedEntry, UsageIndex } from "../usage-index.js";
import { codeOf, eachInSlices, ignoreErrors, namesIn } from "./files.js";
import { type EntryFileInfo, keyOfName, keysOf, readEntryName, readPartialName } from "./names.js";

/**
 * A timestamp further in the future than this was taken before the clock was set back. The slack allows for
 * small differences between machines' clocks.
 */
const CLOCK_SLACK_MS = 2000;

/**
 * A partial file that is still unfinished after this long is deleted. If its writer is alive, the write
 * fails, and the writer retries or keeps the entry in memory.
 */
const ABANDONED_MS = 60_000;

export interface FolderLimits extends StoreLimits {
  /**
   * How long after its last write or read an entry becomes idle, which makes it the first choice for
   * eviction.
   */
  idleMs: number;
}

/** The file of a complete entry. */
export interface EntryFile extends Omit<TrackedEntry, "account">, EntryFileInfo {
  name: string;
  /** The sequence number of the latest listing that found the file. */
  listing: number;
  /**
   * When the entry expires by the current clock. Set only if it was written before the clock was set back.
   */
  expiresAfterClockChange?: number;
}

/** A file that is being written. */
export interface PartialFile {
  name: string;
  /** The size that the file will have when it is complete. */
  size: number;
  bytesSoFar: number;
  /** When this process first found the file, by `performance.now()`. */
  firstSeen: number;
}

/**
 * The entries and partial files in a folder, as of this process's latest listing and its own writes since.
 * Files whose names are not in the store's format are never touched.
 */
export class FolderContents {
  /** The entries that count toward this store's limit. Those of a cache store with a higher limit don't. */
  readonly usage = new UsageIndex<EntryFile>();
  /** The partial files that count toward this store's limit. */
  partials: PartialFile[] = [];
  /**
   * Whether the latest listing found an entry that was new to this process, which shows that another process
   * has been writing.
   */
  foundNewEntries = false;
  /** The earliest expiry that the latest listing found, in milliseconds since 1970. */
  nextExpiry = Infinity;
  readonly #directory: string;
  readonly #limits: FolderLimits;
  /** All entries, counted or not, by the key at the start of their file names. */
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

  add(name: string, info: EntryFileInfo & Pick<TrackedEntry, "batch">): void {
    const key = keyOfName(name);
    const file = { name, usedAt: info.writtenAt, serial: this.#serial++, listing: this.#listings, ...info };
    this.#forget(this.#files.get(key));
    this.#files.set(key, file);
    if (file.limit <= this.#limits.maxBytes) this.usage.add(file);
  }

  /**
   * Adds a file to `usage` again after it was chosen for an eviction that didn't happen, unless it has been
   * deleted meanwhile.
   */
  recount(file: EntryFile): void {
    if (this.#files.get(keyOfName(file.name)) === file) this.usage.add(file);
  }

  delete(file: EntryFile): void {
    this.#forget(file);
    ignoreErrors(() => unlinkSync(this.pathOf(file.name)));
  }

  #forget(file: EntryFile | undefined): void {
    if (!file) return;
    this.#files.delete(keyOfName(file.name));
    this.usage.remove(file);
  }

  /**
   * Lists the folder and updates this view. Also deletes expired entries, and the partial files of writers
   * that have died.
   */
  async list(): Promise<void> {
    const listing = ++this.#listings;
    const seenBefore = new Map(this.partials.map(({ name, firstSeen }) => [name, firstSeen]));
    [this.partials, this.foundNewEntries, this.nextExpiry] = [[], false, Infinity];
    for await (const names of namesIn(this.#directory)) {
      await eachInSlices(names, (name) => {
        const known = this.#files.get(keyOfName(name));
        if (known?.name === name) known.listing = listing;
        else this.#addListedFile(name, seenBefore.get(name));
      });
    }
    const now = Date.now();
    await eachInSlices(this.#files.values(), (file) => {
      if (file.listing < listing) return this.#forget(file);
      const expires =
        file.writtenAt > now + CLOCK_SLACK_MS ? this.#expiryAfterClockChange(file) : file.expires;
      if (expires <= now) return this.delete(file);
      this.nextExpiry = Math.min(this.nextExpiry, expires);
      if (file.usedAt > now + CLOCK_SLACK_MS) this.#setUsedAt(file, file.usedAt);
    });
  }

  /**
   * Records a listed file that is not a known entry. `firstSeen` is set for a partial file that the previous
   * listing found too.
   */
  #addListedFile(name: string, firstSeen: number | undefined): void {
    const named = readEntryName(name);
    // A "plain" name is only a hash, and has none of the entry's details.
    const info = named === "plain" ? ignoreErrors(() => this.#readInfo(name)) : named;
    if (info) {
      this.add(name, info);
      this.foundNewEntries = true;
    } else this.#addListedPartial(name, firstSeen);
  }

  /**
   * Reads the size, owner and expiry of an entry whose file name is only a hash, from the file and its
   * header.
   */
  #readInfo(name: string): EntryFileInfo {
    const descriptor = openSync(this.pathOf(name), "r");
    try {
      const { size, mtimeMs: writtenAt } = fstatSync(descriptor);
      const start = Buffer.allocUnsafe(USUAL_HEADER_BYTES);
      const header = ignoreErrors(() => decodeHeader(start.subarray(0, readSync(descriptor, start))));
      const expires = header ? (header.expires ?? Infinity) : writtenAt + this.#limits.ttlMs;
      // With a `limit` of 0, every store counts the entry.
      return { account: header?.owner ?? "", size, writtenAt, expires, limit: 0 };
    } finally {
      closeSync(descriptor);
    }
  }

  /** Counts a partial file toward the limit, or deletes it if its writer has died or taken too long. */
  #addListedPartial(name: string, firstSeen = performance.now()): void {
    const info = readPartialName(name);
    if (!info) return;
    // A file that is missing may have been finished and renamed since the listing, so it still counts.
    const { size: bytesSoFar = 0, mtimeMs = Date.now() } =
      ignoreErrors(() => statSync(this.pathOf(name))) ?? {};
    const { size = bytesSoFar, limit = 0, writtenAt = mtimeMs, pid } = info;
    // The clock may have been changed, so timestamps are used only if the writer's process can't be checked,
    // as on another machine. Both timestamps must be old, since a file server has a clock of its own.
    const isDead =
      pid === undefined
        ? [writtenAt, mtimeMs].every((time) => Math.abs(Date.now() - time) >= ABANDONED_MS)
        : hasProcessExited(pid);
    if (isDead || performance.now() - firstSeen >= ABANDONED_MS)
      ignoreErrors(() => unlinkSync(this.pathOf(name)));
    else if (limit <= this.#limits.maxBytes) this.partials.push({ name, size, bytesSoFar, firstSeen });
  }

  /**
   * The expiry of an entry whose write time is in the future, because the clock has been set back. Such an
   * entry would live too long by that difference, so its lifetime restarts from the file's modification time,
   * or from now if that is in the future too. The file is not renamed, since the current clock may be the
   * wrong one.
   */
  #expiryAfterClockChange(file: EntryFile): number {
    if (file.expiresAfterClockChange === undefined) {
      const now = Date.now();
      const start = Math.min(this.#modifiedAt(file) ?? now, now);
      if (start === now) ignoreErrors(() => utimesSync(this.pathOf(file.name), new Date(now), new Date(now)));
      file.expiresAfterClockChange = start + (file.expires - file.writtenAt);
    }
    return Math.min(file.expiresAfterClockChange, file.expires);
  }

  isIdle(file: EntryFile): boolean {
    return Date.now() - file.usedAt >= this.#limits.idleMs;
  }

  isIdleByFileTime(file: EntryFile): boolean {
    return Date.now() - (this.#modifiedAt(file) ?? 0) >= this.#limits.idleMs;
  }

  /**
   * Updates `usedAt` from the file's modification time, which a reader in any process sets. Returns whether
   * the entry has been used more recently than this process knew.
   */
  refreshUsedAt(file: EntryFile): boolean {
    const readAt = this.#modifiedAt(file) ?? 0;
    if (readAt <= file.usedAt || readAt > Date.now() + CLOCK_SLACK_MS) return false;
    this.#setUsedAt(file, readAt);
    return true;
  }

  #modifiedAt({ name }: EntryFile): number | undefined {
    return ignoreErrors(() => statSync(this.pathOf(name), { throwIfNoEntry: false }))?.mtimeMs;
  }

  /**
   * Sets `usedAt`, and keeps `usage` sorted. A time in the future was recorded before the clock was set back,
   * so that use came before all current ones, and the entry counts as idle.
   */
  #setUsedAt(file: EntryFile, time: number): void {
    const [isCounted, now] = [this.usage.remove(file), Date.now()];
    file.usedAt = time > now + CLOCK_SLACK_MS ? now - this.#limits.idleMs : time;
    if (isCounted) this.usage.add(file);
  }
}

function hasProcessExited(pid: number): boolean {
  try {
    // Signal 0 only tests whether the process exists.
    return !process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}
