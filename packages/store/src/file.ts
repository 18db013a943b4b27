// The two stores that keep entries on disk. This file checks their options; the code in folder/ does the
// work, and is loaded on first use.

import { resolve } from "node:path";
import type { Store } from "@toolpipe/core";
import { check } from "@toolpipe/core/internal";
import { checkOptions, rules } from "@toolpipe/core/kit";
import { createStore, HOUR, limitRules, onFirstUse, type StoreLimits } from "./store.js";

export interface FileStoreOptions {
  /**
   * The path of the folder, which is created if it is missing. Any number of processes may share it. Other
   * files in it are left alone.
   */
  directory: string;
  /**
   * The most bytes to keep in the folder, for all processes together. When the folder is full, callers and
   * sessions that hold more than an equal share lose entries first. Default: 1 GiB.
   *
   * Processes take no lock, so the folder can exceed this limit. It stays under twice the limit while up to
   * 32 processes write at once.
   */
  maxBytes?: number;
  /** How long an entry can be read after it was stored, in milliseconds. Default: 24 hours. */
  ttlMs?: number;
}

export interface CacheStoreOptions {
  /**
   * The most bytes to keep, for all of the user's cache stores together. Entries that were written by a store
   * with a higher limit are neither counted nor evicted. Default: 1 GiB.
   */
  maxBytes?: number;
  /** How long an entry can be read after it was stored, in milliseconds. Default: seven days. */
  ttlMs?: number;
  /**
   * A name for the processing that results get before they are stored, such as redaction. A store with a
   * scope reads only entries that were stored under the same scope, so a pipeline that redacts never serves
   * what another has stored unredacted. Default: none, and entries of any scope are read.
   */
  scope?: string;
}

const MAX_BYTES = 2 ** 30;

/** The delay before expired entries are first deleted, which keeps that work out of a program's start-up. */
const FIRST_SWEEP_MS = 250;

/**
 * Creates a store that keeps entries in a folder, so that they survive a restart. Only this user can read the
 * files.
 *
 * An entry that can't be written, or not within 20 seconds, is kept in memory until the process ends, and the
 * store warns of that once with `console.warn`. Expired entries are deleted shortly after the store is
 * created, and then at least every ten minutes. Reading an entry whose bytes have changed throws an error
 * with the code `EDAMAGED`.
 *
 * @example
 * mediaGate({ maxBytes: 1_000_000, store: fileStore({ directory: "payloads" }) });
 */
export function fileStore(options: FileStoreOptions): Store {
  check("fileStore", 'option "directory"', options?.directory, rules.name);
  const { directory, ...limits } = checkOptions("fileStore", options, {
    directory: rules.name,
    ...limitRules,
  });
  return folderStore(resolve(directory), { maxBytes: MAX_BYTES, ttlMs: 24 * HOUR, ...limits });
}

/**
 * Creates a `fileStore` in `~/.cache/toolpipe`, which all of a user's processes share. The store closes that
 * folder to other users before it writes. If it can't, it keeps entries in memory.
 *
 * @example
 * forHost(undefined, { store: cacheStore() }).attach(server);
 */
export function cacheStore(options: CacheStoreOptions = {}): Store {
  const given = checkOptions("cacheStore", options, { ...limitRules, scope: rules.name });
  return folderStore(undefined, { maxBytes: MAX_BYTES, ttlMs: 7 * 24 * HOUR, ...given });
}

/** Creates a store in `directory`, or in the user's cache folder if `directory` is undefined. */
function folderStore(directory: string | undefined, settings: StoreLimits & { scope?: string }): Store {
  const getBackend = onFirstUse(async () =>
    (await import("./folder/open.js")).openFolder(directory, settings),
  );
  // A backend starts to delete expired entries when it is opened, so open it soon if its folder exists. An
  // error in loading it is ignored here, because the store's first use reports it.
  const sweep = async (): Promise<unknown> =>
    (await (await import("./folder/location.js")).folderExists(directory)) && getBackend();
  setTimeout(() => sweep().catch(() => {}), FIRST_SWEEP_MS).unref();
  return createStore(getBackend, settings);
}
