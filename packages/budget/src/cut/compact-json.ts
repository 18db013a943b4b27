import type { ToolResult } from "@toolpipe/core";
import { addedText, mapBlocks, textOf, withText } from "@toolpipe/core/kit";
import { findJson, openings } from "../data/find-json.js";
import { compact } from "../data/json-cursor.js";
import type { Meter } from "../meter.js";

/**
 * The result without the white space in the JSON of its blocks; `undefined` if it has none such, or is too long even
 * so. That is found out early, so a long result costs no more here than one that fits.
 */
export function withCompactJson(result: ToolResult, meter: Meter): ToolResult | undefined {
  const before: string[] = [];
  const isTooLong = (start: string): boolean =>
    !meter.fits({ content: [addedText(before.join("") + start)] });
  let [isHopeless, length, nextCheck] = [false, 0, 1024];
  const compacted = mapBlocks(result, (block) => {
    const text = textOf(block);
    if (isHopeless || text === undefined) return block;
    const shorter = compactIn(text, isTooLong);
    length += shorter?.length ?? 0;
    isHopeless = shorter === undefined || (length > nextCheck && isTooLong(shorter));
    if (length > nextCheck) nextCheck = length * 2;
    before.push(shorter ?? "");
    return shorter === undefined || shorter === text ? block : withText(block, shorter);
  });
  return isHopeless || compacted === result ? undefined : compacted;
}

/** Words round the JSON stay as they are, and so does JSON that is not valid. */
function compactIn(text: string, isTooLong: (start: string) => boolean): string | undefined {
  const whole = { start: 0, end: text.length };
  if (openings(text, whole).next().done) return text;
  if (compact(text, isTooLong) === undefined) return undefined;
  let [output, copied] = ["", 0];
  for (const { start, end, json } of findJson({ text, lineAt: () => 0 }, whole).values) {
    if (json === text.slice(start, end))
      [output, copied] = [output + text.slice(copied, start) + compact(json), end];
  }
  return output + text.slice(copied);
}
