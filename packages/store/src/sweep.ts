import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { HOUR } from "./store.js";

export const ENTRY = ".entry";
export const PARTIAL = ".partial";

/** Nothing else in the folder is ever touched. */
const OURS = /^[0-9a-f]{64}\.(?:entry|partial)$/;

/** How long the count of the folder's bytes is trusted; other processes may add to them. */
const RECOUNT_MS = 60_000;

/** Gives the function that makes room in a folder for an entry of some size, by deleting the old and the oldest. */
export function sweeper(
  directory: string,
  { maxBytes, ttlMs }: { maxBytes: number; ttlMs: number },
): (size: number) => Promise<void> {
  let used = 0;
  let counted = -Infinity;

  return async (size) => {
    const now = Date.now();
    if (now - counted >= RECOUNT_MS || used + size > maxBytes) {
      const files = await filesIn(directory);
      used = files.reduce((sum, file) => sum + file.size, 0);
      counted = now;
      for (const file of files) {
        const age = now - file.mtimeMs;
        // A young partial file may be another process's write; an old one is that of a process that died.
        if (file.path.endsWith(PARTIAL) ? age < HOUR : age < ttlMs && used + size <= maxBytes) continue;
        await rm(file.path, { force: true });
        used -= file.size;
      }
    }
    used += size;
  };
}

/** The store's files, oldest first. */
async function filesIn(directory: string): Promise<{ path: string; size: number; mtimeMs: number }[]> {
  const paths = (await readdir(directory))
    .filter((name) => OURS.test(name))
    .map((name) => join(directory, name));
  const files = await Promise.all(
    paths.map((path) => stat(path).then(({ size, mtimeMs }) => ({ path, size, mtimeMs }), ignoreMissing)),
  );
  return files.filter((file) => file !== undefined).sort((a, b) => a.mtimeMs - b.mtimeMs);
}

export function ignoreMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
  return undefined;
}
