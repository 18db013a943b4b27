// The file operations of a folder store.
import { chmod, mkdir, open, opendir, readFile, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { setImmediate } from "node:timers/promises";

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

export function ignoreMissing(error: unknown): undefined {
  if (codeOf(error) !== "ENOENT" && codeOf(error) !== "ENOTDIR") throw error;
  return undefined;
}

/** `undefined` if it fails. Housekeeping goes on past a file that was just deleted, or that is another user's. */
export function ifPossible<Value>(operation: () => Value): Value | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}

const SLICE_MS = 1;

/**
 * Visits each item, and lets other work in after each millisecond. Housekeeping makes its many small file calls
 * synchronously in such slices, which is quicker than by the thread pool.
 */
export async function eachInSlices<Item>(
  items: Iterable<Item>,
  visit: (item: Item) => unknown,
): Promise<void> {
  let end = performance.now() + SLICE_MS;
  for (const item of items) {
    visit(item);
    if (performance.now() < end) continue;
    await setImmediate();
    end = performance.now() + SLICE_MS;
  }
}

const NAMES_AT_ONCE = 1024;

/** Gives the names in a folder, some at a time. `readdir` takes twice as long, and holds up other work for all of them. */
export async function* namesIn(path: string): AsyncGenerator<string[]> {
  const folder = await opendir(path, { bufferSize: NAMES_AT_ONCE }).catch(ignoreMissing);
  if (!folder) return;
  try {
    // One read fills the buffer, and the rest is taken from that without a promise for each name.
    for (let file = await folder.read(); file; file = await folder.read()) {
      const names = [];
      for (; file; file = names.length < NAMES_AT_ONCE ? folder.readSync() : null) names.push(file.name);
      yield names;
    }
  } finally {
    await folder.close();
  }
}

/** Node's `recursive` option never returns where a parent exists and still refuses with ENOENT, as `/proc` does. */
export async function makeFolder(path: string): Promise<void> {
  const make = () =>
    mkdir(path, 0o700).catch((error: unknown) =>
      codeOf(error) === "EEXIST" ? undefined : Promise.reject(error),
    );
  await make().catch(async (error: unknown) => {
    if (codeOf(error) !== "ENOENT" || dirname(path) === path) throw error;
    await makeFolder(dirname(path));
    await make();
  });
}

/** Closes a folder to other users, or throws. Windows has no modes, and there a user's home is private already. */
export async function makePrivate(path: string): Promise<void> {
  if (!process.geteuid) return;
  const { uid, mode } = await stat(path);
  if (uid !== process.geteuid()) throw new Error("the folder belongs to another user");
  if ((mode & 0o077) === 0) return;
  await chmod(path, mode & 0o700);
  if (((await stat(path)).mode & 0o077) !== 0) throw new Error("its file system can't keep other users out");
}

export async function readStart(path: string, length: number | undefined): Promise<Buffer> {
  if (length === undefined) return readFile(path);
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(length));
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}
