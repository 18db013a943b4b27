import { closeSync, openSync, readSync } from "node:fs";
import { Readable } from "node:stream";

/** The mode of a file that the user alone can read. */
export const PRIVATE = 0o600;

/** Writes a file whole or not at all, and through a symbolic link. With no `mode`, it keeps the one that it has. */
export async function writeWhole(
  file: string,
  parts: Iterable<string | Buffer>,
  mode?: number,
): Promise<void> {
  const { writeFile } = await import("atomically");
  // Given a buffer, the library takes a write that a full disk has cut short for a whole one.
  return writeFile(file, Readable.from(parts), { mode });
}

export function bytesAt(descriptor: number, position: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  return bytes.subarray(0, readSync(descriptor, bytes, 0, length, position));
}

/** Whether a file starts with a text. One that is empty, or was cut off within that text, does too. */
export function startsAs(file: string, start: string): boolean {
  const descriptor = openSync(file, "r");
  try {
    return start.startsWith(bytesAt(descriptor, 0, start.length).toString().replace(/\n.*/s, ""));
  } finally {
    closeSync(descriptor);
  }
}
