import { closeSync, openSync, readSync } from "node:fs";
import { Readable } from "node:stream";

/** The mode of a file that only its owner can read and write. */
export const PRIVATE_MODE = 0o600;

/**
 * Writes a file completely or not at all, and follows a symbolic link. Without `mode`, an existing file keeps
 * its mode.
 */
export async function writeAtomically(
  file: string,
  parts: Iterable<string | Buffer>,
  mode?: number,
): Promise<void> {
  const { writeFile } = await import("atomically");
  // The content goes in as a stream. Given a buffer, `atomically` mistakes a write that a full disk has cut
  // short for a complete one.
  return writeFile(file, Readable.from(parts), { mode });
}

/** Reads up to `length` bytes of an open file, from `position`. */
export function bytesAt(descriptor: number, position: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  return bytes.subarray(0, readSync(descriptor, bytes, 0, length, position));
}

/**
 * Whether a file starts with the text `start`, which tells toolpipe's own files from those that it must not
 * write to. It is also true if the file is empty, or if its first line was cut off within that text.
 */
export function fileStartsWith(file: string, start: string): boolean {
  const descriptor = openSync(file, "r");
  try {
    return start.startsWith(bytesAt(descriptor, 0, start.length).toString().replace(/\n.*/s, ""));
  } finally {
    closeSync(descriptor);
  }
}
