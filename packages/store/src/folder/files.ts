// File system helpers for the stores that keep entries in a folder.
import { chmod, mkdir, open, opendir, readFile, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { setImmediate } from "node:timers/promises";

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

/** A `catch` handler that turns a missing file or folder into `undefined`, and rethrows other errors. */
export function ignoreMissing(error: unknown): undefined {
  if (codeOf(error) !== "ENOENT" && codeOf(error) !== "ENOTDIR") throw error;
  return undefined;
}

/**
 * Runs an operation, and returns `undefined` if it throws. Clean-up has to continue past a file that was just
 * deleted, or that belongs to another user.
 */
export function ignoreErrors<Value>(operation: () => Value): Value | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}

const SLICE_MS = 1;

/**
 * Visits each item, and yields to the event loop after each millisecond. Clean-up makes its many small file
 * calls synchronously in such slices, which is quicker than using the thread pool.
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

/**
 * Yields the file names in a folder, in batches, and nothing if the folder is missing. `readdir` takes twice
 * as long, and blocks the event loop while it builds the whole list.
 */
export async function* namesIn(path: string): AsyncGenerator<string[]> {
  const folder = await opendir(path, { bufferSize: NAMES_AT_ONCE }).catch(ignoreMissing);
  if (!folder) return;
  try {
    // One asynchronous read fills the buffer. The other names are taken from that buffer synchronously, to
    // avoid a promise for each.
    for (let file = await folder.read(); file; file = await folder.read()) {
      const names = [];
      for (; file; file = names.length < NAMES_AT_ONCE ? folder.readSync() : null) names.push(file.name);
      yield names;
    }
  } finally {
    await folder.close();
  }
}

/**
 * Creates a folder and its missing parents, accessible to this user alone. Node's `recursive` option is not
 * used, because it loops forever where a parent exists and `mkdir` still fails with ENOENT, as in `/proc`.
 */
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

/**
 * Removes other users' access to a folder, or throws if it can't. Does nothing on Windows, which has no file
 * modes, and where a user's home is private already.
 */
export async function makePrivate(path: string): Promise<void> {
  if (!process.geteuid) return;
  const { uid, mode } = await stat(path);
  if (uid !== process.geteuid()) throw new Error("the folder belongs to another user");
  if ((mode & 0o077) === 0) return;
  await chmod(path, mode & 0o700);
  if (((await stat(path)).mode & 0o077) !== 0) throw new Error("its file system can't keep other users out");
}

/** Reads at most `length` bytes from the start of a file, or the whole file if `length` is undefined. */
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
