// The backend of `fileStore` and `cacheStore`. It keeps entries as files in a folder, within a size limit.
// Any number of processes may share the folder, and any of them may be killed at any time, so they take no
// lock. This file adds a timeout and a fallback to memory, so that a full or hung disk loses no result.

import { memoryBackend } from "../memory-backend.js";
import { DEFAULT_MEMORY_BYTES, type StoreBackend, type StoreLimits } from "../store.js";
import { FolderBackend } from "./folder.js";
import { cacheFolder } from "./location.js";

/** How long a result waits for the disk, which may be a network file system that has stopped responding. */
const DISK_TIMEOUT_SECONDS = 20;

/**
 * Opens the backend for `directory`, or for the user's cache folder if that is undefined. The tool has
 * already run when its result is stored, so an entry that can't be written is kept in memory, with a single
 * warning.
 */
export function openFolder(directory: string | undefined, limits: StoreLimits): StoreBackend {
  const path = directory ?? cacheFolder();
  const folder =
    path === undefined ? path : new FolderBackend(path, { ...limits, isCache: directory === undefined });
  const memory = memoryBackend({ ...limits, maxBytes: Math.min(limits.maxBytes, DEFAULT_MEMORY_BYTES) });
  const withTimeout = createDiskTimeout();
  let hasWarned = false;
  return {
    // `node:zlib` is loaded on first use. Every process opens its folder to delete expired entries, but most
    // never compute a checksum.
    crc32: (data, value) => process.getBuiltinModule("node:zlib").crc32(data, value),
    async write(id, bytes, origin) {
      try {
        if (!folder) throw new Error("this user has no home folder");
        await withTimeout(() => folder.write(id, bytes, origin));
      } catch (error) {
        await memory.write(id, bytes, origin).catch(() => Promise.reject(error));
        if (hasWarned) return;
        hasWarned = true;
        console.warn(
          `toolpipe: a result could not be saved in ${path ?? "~/.cache/toolpipe"} (${(error as Error).message}). ` +
            "Such results are kept in memory, until this process ends.",
        );
      }
    },
    read: async (id, length) =>
      (await memory.read(id, length)) ?? (folder && withTimeout(() => folder.read(id, length))),
    remove: async (id) => void (await Promise.all([memory.remove(id), folder?.remove(id)])),
  };
}

/**
 * Returns a function that runs a disk operation with a timeout. While an operation that has timed out is
 * still pending, new ones fail at once.
 */
function createDiskTimeout(): <Value>(work: () => Promise<Value>) => Promise<Value> {
  const overdue = new Set<Promise<unknown>>();
  const timeoutError = (): Error =>
    new Error(`the disk has not answered for ${DISK_TIMEOUT_SECONDS} seconds`);
  return (work) =>
    new Promise((resolve, reject) => {
      if (overdue.size > 0) throw timeoutError();
      const running = work();
      const timer = setTimeout(() => {
        overdue.add(running);
        reject(timeoutError());
      }, DISK_TIMEOUT_SECONDS * 1000);
      running.then(resolve, reject).finally(() => {
        clearTimeout(timer);
        overdue.delete(running);
      });
    });
}
