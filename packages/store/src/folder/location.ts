// Finds a store's folder. This is a separate module, so that start-up can check for the folder without
// loading the backend.

import { access } from "node:fs/promises";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { ignoreErrors } from "./files.js";

/**
 * The path `~/.cache/toolpipe`, or `undefined` if the user has no home folder. `XDG_CACHE_HOME` is ignored,
 * because some hosts don't pass it to their servers, and all of a user's proxies must use the same folder.
 */
export function cacheFolder(): string | undefined {
  const home = ignoreErrors(homedir);
  return home && isAbsolute(home) ? join(home, ".cache", "toolpipe") : undefined;
}

/** Whether a directory exists. By default it checks the user's cache folder. */
export function folderExists(directory = cacheFolder()): Promise<boolean> {
  return access(directory ?? "").then(
    () => true,
    () => false,
  );
}
