import { mkdir, open, readFile, rename, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Store } from "@toolpipe/core";
import { check, checkOptions, rules } from "@toolpipe/core/kit";
import { hashedKey } from "./hashed-key.js";
import type { Origin } from "./ledger.js";
import { createStore, HOUR, positive } from "./store.js";
import { ENTRY, ignoreMissing, PARTIAL, Sweeper } from "./sweep.js";

export interface FileStoreOptions {
  /** The folder, which is made if it is missing. Several processes may share it. */
  directory: string;
  /** The most to keep; idle entries make room, and then those of the caller who has the most. 1 GiB. */
  maxBytes?: number;
  /** How long an entry can be read. 24 hours. */
  ttlMs?: number;
}

const defaults = { maxBytes: 2 ** 30, ttlMs: 24 * HOUR } satisfies Partial<FileStoreOptions>;

/**
 * Keeps payloads in a folder, in files that only this user can read.
 *
 * @example
 * mediaGate({ maxBytes: 1_000_000, store: fileStore({ directory: "payloads" }) });
 */
export function fileStore(options: FileStoreOptions): Store {
  check("fileStore", 'option "directory"', options?.directory, rules.name);
  const settings = {
    ...defaults,
    ...checkOptions("fileStore", options, { directory: rules.name, maxBytes: positive, ttlMs: positive }),
  };
  const directory = resolve(settings.directory);
  const sweeper = new Sweeper(directory, settings);
  let writing: Promise<unknown> = Promise.resolve();

  /** An entry gets its name only when it is whole and on the disk. */
  async function write(key: string, bytes: Uint8Array, origin: Origin): Promise<void> {
    await mkdir(directory, { recursive: true, mode: 0o700 });
    await sweeper.makeRoom(bytes.length, origin);
    const partial = join(directory, key + PARTIAL);
    try {
      const file = await open(partial, "wx", 0o600);
      try {
        await file.writeFile(bytes);
        await file.datasync();
      } finally {
        await file.close();
      }
      await rename(partial, join(directory, key + ENTRY));
      sweeper.add(join(directory, key + ENTRY), bytes.length, origin);
    } catch (error) {
      await rm(partial, { force: true });
      throw error;
    }
  }

  return createStore(
    {
      keyOf: hashedKey,
      // One at a time, so that each write's room is counted before the next asks for its own.
      write(key, bytes, origin) {
        const written = writing.then(() => write(key, bytes, origin));
        writing = written.catch(() => {});
        return written;
      },
      read(key, length) {
        const path = join(directory, key + ENTRY);
        sweeper.noteUse(path);
        return readStart(path, length).catch(ignoreMissing);
      },
      remove: (key) => rm(join(directory, key + ENTRY), { force: true }),
    },
    settings,
  );
}

async function readStart(path: string, length: number | undefined): Promise<Buffer> {
  if (length === undefined) return readFile(path);
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(length));
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}
