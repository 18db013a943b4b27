// The gate's `maxResultBytes` option: turns a limit on the whole result into a limit on its payloads (base64
// media).

import type { ToolResult } from "@toolpipe/core";
import { copyReplacer, isWithinSize, jsonSize, mapStrings, payloadOf } from "@toolpipe/core/kit";

/** The bytes that are reserved for each payload's placeholder or resize note, and its link. */
const NOTE_BYTES = 768;

/**
 * The total size that a result's payloads may have for the whole result to fit in `maxResultBytes`, allowing
 * for copies of them elsewhere in the result. Returns `Infinity` if the result fits already, or if
 * withholding media would not help.
 *
 * The rest of the result is allowed at most a quarter of the limit, because `budget` can shorten text and let
 * the model read the remainder later.
 */
export function roomForMedia(result: ToolResult, maxResultBytes: number): number {
  if (isWithinSize(result, maxResultBytes)) return Infinity;
  const payloads = result.content.flatMap((block) => payloadOf(block) ?? []);
  // `copiedBytes` counts every occurrence of a payload, including the one in its own block.
  let copiedBytes = 0;
  const leaveOut = copyReplacer(payloads, ({ data }) => {
    copiedBytes += data.length;
    return "";
  });
  const withoutPayloads = mapStrings(result, leaveOut);
  const restBytes = isWithinSize(withoutPayloads, maxResultBytes / 4)
    ? jsonSize(withoutPayloads)
    : maxResultBytes / 4;
  const payloadBytes = payloads.reduce((sum, { data }) => sum + data.length, 0);
  const noteBytes = NOTE_BYTES * payloads.length;
  const free = maxResultBytes - restBytes;
  // Where the placeholders alone would fill the limit, the result can't be made to fit. Withholding still
  // helps if the payloads are larger than their placeholders.
  if (noteBytes >= free && noteBytes >= payloadBytes) return Infinity;
  // If the notes can't fit anyway, no room is reserved for them.
  const room = noteBytes < free ? free - noteBytes : free;
  const copiesEach = Math.max(copiedBytes / payloadBytes || 1, 1);
  return Math.floor(room / copiesEach);
}
