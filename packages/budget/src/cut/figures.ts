import type { Segment } from "@toolpipe/core/internal";
import type { BudgetMeter } from "../meter.js";
import type { NoteFacts } from "../read/note.js";
import type { CutSource } from "./source.js";
import { spansOf } from "./spans.js";

/**
 * Computes the numbers for the note of a cut result: the offset of the first character that is not shown, how
 * many characters are hidden, and the ranges (`spans`) that are shown. All refer to the text of the tool's
 * own result, even after an earlier cut. `shown` has the shown length of each segment (a block, as text), and
 * `unshown` the segments that are not shown in full.
 */
export function figuresOf(
  { segments, facts, changedAt }: CutSource,
  shown: Map<Segment, number>,
  unshown: Segment[],
  meter: BudgetMeter,
): Pick<NoteFacts, "hidden" | "offset" | "spans"> {
  /** How much of the tool's text a segment shows. `lead` is what a stage has put before that text. */
  const ownLength = (segment: Segment): number => Math.max((shown.get(segment) ?? 0) - segment.lead, 0);
  const shownSegments = segments.filter((segment) => shown.has(segment));
  const firstCut = unshown.find((segment) => segment.offset !== undefined);
  // An earlier cut may have hidden text before the point at which this cut starts.
  const offset = Math.min(facts.offset, firstCut ? (firstCut.offset ?? 0) + ownLength(firstCut) : Infinity);

  if (changedAt !== undefined && unshown.some((segment) => segment.offset === undefined)) {
    // This cut falls in text that a stage has changed since the earlier cut, so its offset in the tool's text
    // is unknown. The model resumes from before the change, so that it skips nothing.
    const length = [...shown.values()].reduce((sum, each) => sum + each, 0);
    const hidden = Math.max(facts.total - length, facts.hidden ?? 0, 1);
    return { offset: Math.min(offset, changedAt), hidden, spans: undefined };
  }

  // Everything from `offset` on is hidden, except later segments that are shown, each with the line break
  // before it.
  const shownLater = shownSegments
    .filter((segment) => segment !== firstCut && (segment.offset ?? -1) >= offset)
    .reduce((sum, segment) => sum + ownLength(segment) + 1, 0);
  const lengths = shownSegments.map((segment): [Segment, number] => [segment, shown.get(segment) ?? 0]);
  const areOffsetsKnown = facts.spans !== undefined || changedAt === undefined;
  return {
    offset,
    hidden: Math.max(facts.total - offset - shownLater, 0),
    spans: areOffsetsKnown ? spansOf(lengths, meter.limit.bytes) : undefined,
  };
}
