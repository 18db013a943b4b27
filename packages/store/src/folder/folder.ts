import { type FileHandle, open, rename, rm, utimes } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { IDLE_MS, type Incoming } from "../ledger.js";
import { type Backend, HOUR, type Limits, type Origin } from "../store.js";
import { codeOf, ignoreMissing, makeFolder, makePrivate, readStart } from "./files.js";
import { Housekeeper } from "./housekeeper.js";
import { keysOf, namesFor, tagOf, uniqueToken } from "./names.js";

/** How long an entry is tried again while other processes take the room, and the longest pause between two attempts. */
const CONTENTION_MS = { inAll: 5000, pause: 500 };
/** How often an entry is tried while no other process is writing. */
const LONE_ATTEMPTS = 3;

export interface FolderSettings extends Limits {
  /** The user's cache is made private, and is shared by stores that were given different limits. */
  isCache: boolean;
}

/** Keeps each entry in a file of its own, in a folder that other processes may use too. */
export class Folder implements Backend {
  readonly #directory: string;
  readonly #settings: FolderSettings;
  readonly #keeper: Housekeeper;
  /** The account of the entries that name no caller and no session. */
  readonly #ownAccount = uniqueToken();
  /**
   * One file is written and one is read at a time. A disk that stops answering then holds those two of libuv's four
   * threads, and the listing's, and the process keeps one to load its modules with.
   */
  readonly #inTurn = { write: pLimit(1), read: pLimit(1) };

  constructor(directory: string, settings: FolderSettings) {
    this.#directory = directory;
    this.#settings = settings;
    // The cache holds a week of sessions. The one that is going on is to keep its results as long as a memory store would.
    this.#keeper = new Housekeeper(directory, { ...settings, idleMs: settings.isCache ? HOUR : IDLE_MS });
  }

  async write(id: string, bytes: Uint8Array, { account = this.#ownAccount, batch }: Origin): Promise<void> {
    const incoming = { account: tagOf(account), batch, size: bytes.length };
    const { contents } = this.#keeper;
    const [key] = keysOf(id);
    const disk = { capacity: 0, isQuota: false };
    const deadline = performance.now() + CONTENTION_MS.inAll;
    for (let attempt = 1, alone = 0; ; attempt++) {
      const failure = await this.#inTurn
        .write(() => this.#writeOnce(key, bytes, incoming))
        .catch((error: Error) => error);
      if (!failure) return;
      disk.isQuota = codeOf(failure) === "EDQUOT";
      if (disk.isQuota || codeOf(failure) === "ENOSPC") await this.#keeper.makeRoomOnDisk(incoming, disk);
      // With ENOENT, the folder has been emptied during the write.
      else if (codeOf(failure) !== "EFULL" && codeOf(failure) !== "ENOENT") throw failure;
      const isContended = contents.hasGrown || contents.partials.some(({ name }) => !name.startsWith(key));
      if (performance.now() > deadline || (!isContended && ++alone === LONE_ATTEMPTS)) throw failure;
      if (isContended) await sleep(Math.random() * Math.min(2 ** attempt, CONTENTION_MS.pause));
    }
  }

  /** A file gets its name only when it is whole. It is not flushed: after a crash, its checksum shows any damage. */
  async #writeOnce(key: string, bytes: Uint8Array, incoming: Incoming & { account: string }): Promise<void> {
    const { contents } = this.#keeper;
    const { isCache, maxBytes, ttlMs } = this.#settings;
    const writtenAt = Date.now();
    const facts = { ...incoming, writtenAt, expires: writtenAt + ttlMs, limit: isCache ? maxBytes : 0 };
    const { whole, partial } = namesFor(key, facts);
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
      const fits = await this.#keeper.withRoom(incoming, async () => {
        await file.writeFile(bytes);
        await file.close();
        await rename(contents.pathOf(partial), contents.pathOf(whole));
        contents.add(whole, facts);
      });
      if (!fits) throw Object.assign(new Error("it is full of results that are in use"), { code: "EFULL" });
    } catch (error) {
      await file.close();
      await rm(contents.pathOf(partial), { force: true });
      throw error;
    }
  }

  async read(id: string, length?: number): Promise<Uint8Array | undefined> {
    const { contents } = this.#keeper;
    const file = contents.find(id) ?? (await this.#keeper.list().then(() => contents.find(id)));
    if (!file) return undefined;
    return this.#inTurn.read(async () => {
      const [path, now] = [contents.pathOf(file.name), new Date()];
      // The file's time tells other processes that the entry is in use. A reader may have no right to set it.
      await utimes(path, now, now).catch(() => {});
      return readStart(path, length).catch(ignoreMissing);
    });
  }

  async remove(id: string): Promise<void> {
    const { contents } = this.#keeper;
    const file = contents.find(id);
    if (file) contents.delete(file);
  }
}
