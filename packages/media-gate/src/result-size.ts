import type { ToolResult } from "@toolpipe/core";
import { copyReplacer, isWithinSize, jsonSize, mapStrings, payloadOf } from "@toolpipe/core/kit";

/** What the placeholder, or the note on a resized image, and the link for one payload may take. */
const NOTE_BYTES = 768;

/**
 * How much a result's payloads may add up to for the whole to be within a size, with the copies that they have.
 * Text can be cut and read on, so it is given no more than a quarter.
 */
export function roomForMedia(result: ToolResult, maxResultBytes: number): number {
  if (isWithinSize(result, maxResultBytes)) return Infinity;
  const payloads = result.content.flatMap((block) => payloadOf(block) ?? []);
  // The blocks' own payloads count among the copies.
  let copiedBytes = 0;
  const leaveOut = copyReplacer(payloads, ({ data }) => {
    copiedBytes += data.length;
    return "";
  });
  const rest = mapStrings(result, leaveOut);
  const restBytes = isWithinSize(rest, maxResultBytes / 4) ? jsonSize(rest) : maxResultBytes / 4;
  const room = maxResultBytes - restBytes - NOTE_BYTES * payloads.length;
  // So many placeholders would take no less than the payloads do.
  if (room <= 0) return Infinity;
  const payloadBytes = payloads.reduce((sum, { data }) => sum + data.length, 0);
  const copiesEach = Math.max(copiedBytes / payloadBytes || 1, 1);
  return Math.floor(room / copiesEach);
}
