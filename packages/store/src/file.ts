import { resolve } from "node:path";
import type { Store } from "@toolpipe/core";
import { check } from "@toolpipe/core/internal";
import { checkOptions, rules } from "@toolpipe/core/kit";
import { createStore, HOUR, type Limits, limitRules, onFirstUse } from "./store.js";

export interface FileStoreOptions {
  /** The folder, which is made if it is missing. Several processes may share it. */
  directory: string;
  /** The most to keep, for all processes together. Whoever has more than an equal share makes room. 1 GiB. */
  maxBytes?: number;
  /** How long an entry can be read. 24 hours. */
  ttlMs?: number;
}

export interface CacheStoreOptions {
  /** The most to keep, for all of the user's stores together. Entries of one that has a higher limit are left alone. 1 GiB. */
  maxBytes?: number;
  /** How long an entry can be read. Seven days. */
  ttlMs?: number;
  /**
   * A name for what is done to results before they are stored, such as redacting. A store with a scope reads only the
   * entries that were put under the same one.
   */
  scope?: string;
}

const MAX_BYTES = 2 ** 30;

/** The first look for expired entries waits this long, which keeps it out of a program's start-up. */
const FIRST_SWEEP_MS = 250;

/**
 * Keeps payloads in a folder, in files that only this user can read. What can't be written there is kept in memory.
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
 * A `fileStore` in `~/.cache/toolpipe`, which all of a user's processes share. It makes that folder private, and keeps
 * payloads in memory if it can't.
 *
 * @example
 * forHost(undefined, { store: cacheStore() }).attach(server);
 */
export function cacheStore(options: CacheStoreOptions = {}): Store {
  const given = checkOptions("cacheStore", options, { ...limitRules, scope: rules.name });
  return folderStore(undefined, { maxBytes: MAX_BYTES, ttlMs: 7 * 24 * HOUR, ...given });
}

/** With no directory it is the user's cache. */
function folderStore(directory: string | undefined, settings: Limits & { scope?: string }): Store {
  const getBackend = onFirstUse(async () =>
    (await import("./folder/open.js")).openFolder(directory, settings),
  );
  // A backend deletes expired entries from when it is opened. If it can't be loaded, its first use says so.
  const sweep = async (): Promise<unknown> =>
    (await (await import("./folder/place.js")).isThere(directory)) && getBackend();
  setTimeout(() => sweep().catch(() => {}), FIRST_SWEEP_MS).unref();
  return createStore(getBackend, settings);
}
