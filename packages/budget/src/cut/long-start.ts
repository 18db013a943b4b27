// A file that is a little over the limit is apt to be wanted whole. After a short start that would take two more calls, so
// its start is just long enough for the rest to fit one.
import type { Outline } from "../map/drawing.js";
import type { Meter } from "../meter.js";
import type { Asking } from "../read/calls.js";
import { pageResult } from "../read/page.js";
import { fitRemarks } from "../read/remarks.js";
import type { StoredText } from "../read/stored-text.js";

/** A long start takes a little over half of the budget at the most, and at most this many characters. */
const MAX_START_LENGTH = 12_000;

/** `filling` is how many of the text's characters fill the budget. */
export function withLongStart(
  outline: Outline,
  { text, remarks }: StoredText,
  { tool = "", id }: Asking,
  filling: number,
  meter: Meter,
): Outline {
  const most = Math.min(Math.floor(filling * 0.55), MAX_START_LENGTH);
  if (!outline.mayBeWantedWhole || text.length > (filling + most) * 1.5) return outline;
  const facts = { total: text.length, tool, id, advice: fitRemarks(remarks, meter, tool) };
  const restFits = (start: number): boolean =>
    meter.fits(pageResult(text.slice(start), { ...facts, start }, meter));
  if (!restFits(most)) return outline;
  let [tooShort, enough] = [0, most];
  while (enough - tooShort > 50) {
    const middle = (tooShort + enough) >> 1;
    if (restFits(middle)) enough = middle;
    else tooShort = middle;
  }
  const end = enough + text.slice(enough, enough + 200).indexOf("\n") + 1;
  if (end <= (outline.endOfStart?.(Infinity) ?? 0)) return outline;
  return { ...outline, start: "long", endOfStart: (limit) => Math.min(end, limit) };
}
