import type { Segment } from "@toolpipe/core/internal";
import type { Meter } from "../meter.js";
import type { Facts } from "../read/note.js";
import type { Source } from "./source.js";
import { spansOf } from "./spans.js";

/**
 * The figures of a note, in characters of the tool's own text: where the first gap starts, and how much is hidden.
 * `shown` has the length that is shown of each segment, and `unshown` the segments that are not shown whole.
 */
export function figuresOf(
  { segments, facts, lostAt }: Source,
  shown: Map<Segment, number>,
  unshown: Segment[],
  meter: Meter,
): Pick<Facts, "hidden" | "offset" | "spans"> {
  const ownLength = (segment: Segment): number => Math.max((shown.get(segment) ?? 0) - segment.lead, 0);
  const shownSegments = segments.filter((segment) => shown.has(segment));
  const firstCut = unshown.find((segment) => segment.offset !== undefined);
  // An earlier cut may have left a gap before this one's.
  const offset = Math.min(facts.offset, firstCut ? (firstCut.offset ?? 0) + ownLength(firstCut) : Infinity);

  if (lostAt !== undefined && unshown.some((segment) => segment.offset === undefined)) {
    // Changed text is cut at a place that is not known in the tool's own. Reading goes back to before the change.
    const length = [...shown.values()].reduce((sum, each) => sum + each, 0);
    const hidden = Math.max(facts.total - length, facts.hidden ?? 0, 1);
    return { offset: Math.min(offset, lostAt), hidden, spans: undefined };
  }

  // All from the gap on is hidden, but for the later segments that are shown, each with the line break before it.
  const shownLater = shownSegments
    .filter((segment) => segment !== firstCut && (segment.offset ?? -1) >= offset)
    .reduce((sum, segment) => sum + ownLength(segment) + 1, 0);
  const lengths = shownSegments.map((segment): [Segment, number] => [segment, shown.get(segment) ?? 0]);
  const arePlacesKnown = facts.spans !== undefined || lostAt === undefined;
  return {
    offset,
    hidden: Math.max(facts.total - offset - shownLater, 0),
    spans: arePlacesKnown ? spansOf(lengths, meter.limit.bytes) : undefined,
  };
}
