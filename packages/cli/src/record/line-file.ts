import {
  closeSync,
  fchmodSync,
  fstatSync,
  mkdirSync,
  openSync,
  realpathSync,
  renameSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "@toolpipe/proxy/kit";
import { bytesAt, fileStartsWith, PRIVATE_MODE } from "../files.js";
import { UsageError } from "../usage-error.js";
import { olderFileOf } from "./format.js";

export interface LineFileOptions {
  /** What the file is, for messages. */
  what: "log" | "recording";
  /** How the file's lines start. A file that starts differently is not toolpipe's, and is refused. */
  start: string;
  /**
   * The size at which the file is renamed to `FILE.1`, replacing any older one, and a new file is started.
   */
  maxBytes: number;
  warn(line: string): void;
}

const LINE_FEED = 0x0a;

/**
 * Returns a function that appends a line to a log or a recording, which only the user can read. Several
 * processes may share the file, so it is opened for each line. A failed write gives a warning, and never
 * fails a call.
 */
export function lineFile(
  file: string,
  { what, start, maxBytes, warn }: LineFileOptions,
): (line: string) => void {
  function withOpenFile<T>(use: (descriptor: number, stats: Stats) => T): T {
    const descriptor = openSync(file, "a+", PRIVATE_MODE);
    try {
      return use(descriptor, fstatSync(descriptor));
    } finally {
      closeSync(descriptor);
    }
  }

  /** Appends the line, or rotates the file and returns `false` if it is full. */
  function append(line: string): boolean {
    const full = withOpenFile((descriptor, stats) => {
      if (stats.size > 0 && stats.size + Buffer.byteLength(line) + 2 > maxBytes) return stats;
      // A proxy that was killed may have left half a line.
      const isCutOff = stats.size > 0 && bytesAt(descriptor, stats.size - 1, 1)[0] !== LINE_FEED;
      return void writeFileSync(descriptor, `${isCutOff ? "\n" : ""}${line}\n`);
    });
    // Another proxy may have rotated the file already.
    if (full && statSync(file, { throwIfNoEntry: false })?.ino === full.ino) {
      const real = realpathSync(file);
      renameSync(real, olderFileOf(real));
      warn(`the ${what} is full, and has moved to ${olderFileOf(real)}, in place of any older one`);
    }
    return !full;
  }

  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    withOpenFile((descriptor, stats) => {
      if (!stats.isFile()) throw new Error("it is not a regular file");
      if (!fileStartsWith(file, start)) throw new Error(`it has something other than a ${what} in it`);
      fchmodSync(descriptor, PRIVATE_MODE);
    });
  } catch (cause) {
    throw new UsageError(`The ${what} can't be written to ${file}`, { cause });
  }

  let isFailing = false;
  return (line) => {
    try {
      // If the first attempt finds the file full and rotates it, the second writes to the new file.
      if (!append(line) && !append(line)) throw new Error("other proxies are filling it too fast");
      isFailing = false;
    } catch (error) {
      if (!isFailing) warn(`calls are missing from the ${what} ${file}: ${messageOf(error)}`);
      isFailing = true;
    }
  };
}
