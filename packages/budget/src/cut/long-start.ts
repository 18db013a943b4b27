// A file that is only a little over the limit is likely to be read in full. After the usual short start, that
// would take two more calls. So such a file gets a start that is just long enough for the rest to fit in one
// call.
import type { CutPreview } from "../map/render.js";
import type { BudgetMeter } from "../meter.js";
import type { QueryTarget } from "../read/calls.js";
import { pageResult } from "../read/page.js";
import { fitRemarks } from "../read/remarks.js";
import type { StoredText } from "../read/stored-text.js";

/** A long start has at most this many characters. It also takes at most 55% of the budget. */
const MAX_START_LENGTH = 12_000;

/**
 * Gives a preview a long start if the rest of the text then fits one `read_result` call, and otherwise
 * returns it unchanged. `filling` is how many characters of the text would fill the budget.
 */
export function withLongStart(
  preview: CutPreview,
  { text, remarks }: StoredText,
  { tool = "", id }: QueryTarget,
  filling: number,
  meter: BudgetMeter,
): CutPreview {
  const most = Math.min(Math.floor(filling * 0.55), MAX_START_LENGTH);
  // The length check only saves measuring a text that is clearly too long.
  if (!preview.mayBeReadWhole || text.length > (filling + most) * 1.5) return preview;
  const facts = { total: text.length, tool, id, advice: fitRemarks(remarks, meter, tool) };
  const restFits = (start: number): boolean =>
    meter.fits(pageResult(text.slice(start), { ...facts, start }, meter));
  if (!restFits(most)) return preview;
  // Binary search for the shortest start that is enough, which is then extended to the end of its line.
  let [tooShort, enough] = [0, most];
  while (enough - tooShort > 50) {
    const middle = (tooShort + enough) >> 1;
    if (restFits(middle)) enough = middle;
    else tooShort = middle;
  }
  const end = enough + text.slice(enough, enough + 200).indexOf("\n") + 1;
  // Keep the usual start if that is long enough already.
  if (end <= (preview.endOfStart?.(Infinity) ?? 0)) return preview;
  return { ...preview, start: "long", endOfStart: (limit) => Math.min(end, limit) };
}
