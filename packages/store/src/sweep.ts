import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { Ledger, type Origin } from "./ledger.js";
import { HOUR } from "./store.js";

export const ENTRY = ".entry";
export const PARTIAL = ".partial";

/** Nothing else in the folder is ever touched. */
const OURS = /^[0-9a-f]{64}\.(?:entry|partial)$/;

/** How long the count of the folder's bytes is trusted; other processes may add to them. */
const RECOUNT_MS = 60_000;

/** Makes room in a folder by deleting the entries that have expired, and those that the ledger chooses. It lists the folder once a minute at most. */
export class Sweeper {
  readonly #directory: string;
  readonly #limits: { maxBytes: number; ttlMs: number };
  /** By each entry's path. */
  #ledger = new Ledger();
  /** The bytes of files that other processes are writing. */
  #partialBytes = 0;
  #countedAt = -Infinity;

  constructor(directory: string, limits: { maxBytes: number; ttlMs: number }) {
    this.#directory = directory;
    this.#limits = limits;
  }

  async makeRoom(size: number, origin: Origin): Promise<void> {
    if (Date.now() - this.#countedAt >= RECOUNT_MS) await this.#recount();
    for (const path of this.#ledger.makeRoom(size, origin, this.#limits.maxBytes - this.#partialBytes))
      await rm(path, { force: true });
  }

  add(path: string, size: number, origin: Origin): void {
    this.#ledger.add(path, { ...origin, size, usedAt: Date.now() });
  }

  noteUse(path: string): void {
    this.#ledger.noteUse(path);
  }

  async #recount(): Promise<void> {
    const now = Date.now();
    const files = await filesIn(this.#directory);
    const entries = [];
    [this.#partialBytes, this.#countedAt] = [0, now];
    for (const { path, size, mtimeMs } of files) {
      const isPartial = path.endsWith(PARTIAL);
      // A young partial file may be another process's write; an old one is that of a process that died.
      if (now - mtimeMs >= (isPartial ? HOUR : this.#limits.ttlMs)) await rm(path, { force: true });
      else if (isPartial) this.#partialBytes += size;
      // Only this process knows whose its own entries are, and when it last read them.
      else entries.push({ path, entry: this.#ledger.remove(path) ?? { size, usedAt: mtimeMs } });
    }
    this.#ledger = new Ledger();
    for (const { path, entry } of entries.sort((a, b) => a.entry.usedAt - b.entry.usedAt))
      this.#ledger.add(path, entry);
  }
}

async function filesIn(directory: string): Promise<{ path: string; size: number; mtimeMs: number }[]> {
  const paths = (await readdir(directory))
    .filter((name) => OURS.test(name))
    .map((name) => join(directory, name));
  const files = await Promise.all(
    paths.map((path) => stat(path).then(({ size, mtimeMs }) => ({ path, size, mtimeMs }), ignoreMissing)),
  );
  return files.filter((file) => file !== undefined);
}

export function ignoreMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
  return undefined;
}
