// Reads and writes the entries' files in a store's folder. maintainer.ts decides whether there is room for
// them.

import { type FileHandle, open, rename, rm, utimes } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { type EntryOrigin, HOUR, type StoreBackend, type StoreLimits } from "../store.js";
import { IDLE_MS, type IncomingEntry } from "../usage-index.js";
import { codeOf, ignoreMissing, makeFolder, makePrivate, readStart } from "./files.js";
import { FolderMaintainer } from "./maintainer.js";
import { keysOf, namesFor, shortHash, uniqueToken } from "./names.js";

/**
 * While other processes compete for the room: how long a write is retried in total, and the longest pause
 * between two attempts.
 */
const CONTENTION_MS = { total: 5000, maxPause: 500 };
/** How many times a write is attempted while no other process is writing. */
const UNCONTENDED_ATTEMPTS = 3;

export interface FolderSettings extends StoreLimits {
  /**
   * Whether the folder is the user's cache, which is made private, and is shared by stores that have
   * different limits.
   */
  isCache: boolean;
}

/** A backend that keeps each entry in a file of its own, in a folder that other processes may use too. */
export class FolderBackend implements StoreBackend {
  readonly #directory: string;
  readonly #settings: FolderSettings;
  readonly #maintainer: FolderMaintainer;
  /**
   * The account (the holder of one share of a full folder) for entries that have neither a caller nor a
   * session.
   */
  readonly #ownAccount = uniqueToken();
  /**
   * Only one file is written and one is read at a time. A disk that hangs then blocks three of libuv's four
   * threads at most (these two and a listing), and the process keeps one for loading modules.
   */
  readonly #queue = { write: pLimit(1), read: pLimit(1) };

  constructor(directory: string, settings: FolderSettings) {
    this.#directory = directory;
    this.#settings = settings;
    // The cache holds a week of sessions. Its entries become idle only after an hour, so that an active
    // session keeps its results as long as it would in a memory store.
    this.#maintainer = new FolderMaintainer(directory, {
      ...settings,
      idleMs: settings.isCache ? HOUR : IDLE_MS,
    });
  }

  /** Writes an entry, and retries if the folder or the disk is full, or if the file was deleted meanwhile. */
  async write(
    id: string,
    bytes: Uint8Array,
    { account = this.#ownAccount, batch }: EntryOrigin,
  ): Promise<void> {
    const incoming = { account: shortHash(account), batch, size: bytes.length };
    const { contents } = this.#maintainer;
    const [key] = keysOf(id);
    const disk = { capacity: 0, isQuota: false };
    const deadline = performance.now() + CONTENTION_MS.total;
    for (let attempt = 1, uncontended = 0; ; attempt++) {
      const failure = await this.#queue
        .write(() => this.#writeOnce(key, bytes, incoming))
        .catch((error: Error) => error);
      if (!failure) return;
      disk.isQuota = codeOf(failure) === "EDQUOT";
      if (disk.isQuota || codeOf(failure) === "ENOSPC") await this.#maintainer.makeRoomOnDisk(incoming, disk);
      // ENOENT means that the folder was emptied during the write. EFULL is thrown by `#writeOnce`.
      else if (codeOf(failure) !== "EFULL" && codeOf(failure) !== "ENOENT") throw failure;
      const isContended =
        contents.foundNewEntries || contents.partials.some(({ name }) => !name.startsWith(key));
      if (performance.now() > deadline || (!isContended && ++uncontended === UNCONTENDED_ATTEMPTS))
        throw failure;
      if (isContended) await sleep(Math.random() * Math.min(2 ** attempt, CONTENTION_MS.maxPause));
    }
  }

  /**
   * Writes an entry under a temporary name, and renames the file when it is complete. The file is not flushed
   * to disk, since its checksum reveals any damage after a crash.
   */
  async #writeOnce(
    key: string,
    bytes: Uint8Array,
    incoming: IncomingEntry & { account: string },
  ): Promise<void> {
    const { contents } = this.#maintainer;
    const { isCache, maxBytes, ttlMs } = this.#settings;
    const writtenAt = Date.now();
    const info = { ...incoming, writtenAt, expires: writtenAt + ttlMs, limit: isCache ? maxBytes : 0 };
    const { whole, partial } = namesFor(key, info);
    const create = async (): Promise<FileHandle> => {
      if (isCache) await makePrivate(this.#directory);
      return open(contents.pathOf(partial), "wx", 0o600);
    };
    const file = await create().catch(async (error: unknown) => {
      ignoreMissing(error);
      await makeFolder(this.#directory);
      return create();
    });
    try {
      const fits = await this.#maintainer.withRoom(incoming, async () => {
        await file.writeFile(bytes);
        await file.close();
        await rename(contents.pathOf(partial), contents.pathOf(whole));
        contents.add(whole, info);
      });
      if (!fits) throw Object.assign(new Error("it is full of results that are in use"), { code: "EFULL" });
    } catch (error) {
      await file.close();
      await rm(contents.pathOf(partial), { force: true });
      throw error;
    }
  }

  async read(id: string, length?: number): Promise<Uint8Array | undefined> {
    const { contents } = this.#maintainer;
    // An unknown id may belong to an entry that another process has written since the latest listing.
    const file = contents.find(id) ?? (await this.#maintainer.list().then(() => contents.find(id)));
    if (!file) return undefined;
    return this.#queue.read(async () => {
      const [path, now] = [contents.pathOf(file.name), new Date()];
      // The modification time shows other processes that the entry is in use. A reader may lack the
      // permission to set it.
      await utimes(path, now, now).catch(() => {});
      return readStart(path, length).catch(ignoreMissing);
    });
  }

  async remove(id: string): Promise<void> {
    const { contents } = this.#maintainer;
    const file = contents.find(id);
    if (file) contents.delete(file);
  }
}
