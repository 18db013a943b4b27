// Reads a recording (the file of `--record`) for `toolpipe view`.

import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isRecord, parseExact } from "@toolpipe/core/kit";
import { UsageError } from "../usage-error.js";
import { FILE_BYTES, olderFileOf, RECORDING_VERSION, type RecordedCall } from "./format.js";

export interface RecordingLine {
  /** The file and line number, as in `calls.jsonl:7`. */
  place: string;
  /** Absent if the line is damaged or was cut off. */
  call?: RecordedCall;
}

/** Returns the files of a recording: the rotated `FILE.1` if there is one, and then `file`. */
export function filesOf(file: string): string[] {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile())
    throw new UsageError(`There is no file ${file}; toolpipe proxy --record FILE makes a recording`);
  const older = olderFileOf(realpathSync(file));
  return existsSync(older) ? [older, file] : [file];
}

/** Parses each line that is not blank. Throws for a line of a log, or of a newer version of the format. */
export function* linesIn(file: string): Generator<RecordingLine> {
  if (statSync(file).size > FILE_BYTES.most)
    throw new UsageError(
      `${file} is over the ${FILE_BYTES.most} bytes that a recording can have; split it by lines`,
    );
  const lines = new TextDecoder().decode(readFileSync(file)).split(/\r\n?|\n/);
  for (const [index, line] of lines.entries()) {
    const place = `${file}:${index + 1}`;
    if (line.trim()) yield { place, call: callIn(line, place) };
  }
}

function callIn(line: string, place: string): RecordedCall | undefined {
  let call: unknown;
  try {
    call = parseExact(line);
  } catch {
    return undefined;
  }
  if (!isRecord(call)) return undefined;
  if (typeof call.recording === "number" && call.recording > RECORDING_VERSION)
    throw new UsageError(
      `${place}: this is version ${call.recording} of the format, which needs a newer toolpipe`,
    );
  if (call.recording === undefined && isRecord(call.sizes))
    throw new UsageError(
      `${place}: this is a line of --log, which has no results; make a recording with --record`,
    );
  return call.recording === RECORDING_VERSION ? (call as unknown as RecordedCall) : undefined;
}
