import { access } from "node:fs/promises";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { ifPossible } from "./files.js";

/** `XDG_CACHE_HOME` is not read, since some hosts keep it from their servers, and a user's proxies have to agree. */
export function cacheFolder(): string | undefined {
  const home = ifPossible(homedir);
  return home && isAbsolute(home) ? join(home, ".cache", "toolpipe") : undefined;
}

/** Whether a directory exists or, with none, the user's cache. */
export function isThere(directory = cacheFolder()): Promise<boolean> {
  return access(directory ?? "").then(
    () => true,
    () => false,
  );
}
