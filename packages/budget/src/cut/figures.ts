import type { Meter } from "../meter.js";
import type { Part } from "../parts.js";
import type { Facts } from "../read/note.js";
import type { Source } from "./source.js";
import { spansOf } from "./spans.js";

/**
 * The figures of a note, in characters of the tool's own text: where the first gap starts, and how much is hidden.
 * `shown` has the length that is shown of each part, and `unshown` the parts that are not shown whole.
 */
export function figuresOf(
  { parts, facts, lostAt }: Source,
  shown: Map<Part, number>,
  unshown: Part[],
  meter: Meter,
): Pick<Facts, "hidden" | "offset" | "spans"> {
  const ownLength = (part: Part): number => Math.max((shown.get(part) ?? 0) - part.lead, 0);
  const shownParts = parts.filter((part) => shown.has(part));
  const firstCut = unshown.find((part) => part.offset !== undefined);
  // An earlier cut may have left a gap before this one's.
  const offset = Math.min(facts.offset, firstCut ? (firstCut.offset ?? 0) + ownLength(firstCut) : Infinity);

  if (lostAt !== undefined && unshown.some((part) => part.offset === undefined)) {
    // Changed text is cut at a place that is not known in the tool's own. Reading goes back to before the change.
    const length = [...shown.values()].reduce((sum, each) => sum + each, 0);
    const hidden = Math.max(facts.total - length, facts.hidden ?? 0, 1);
    return { offset: Math.min(offset, lostAt), hidden, spans: undefined };
  }

  // All from the gap on is hidden, but for the later parts that are shown, each with the line break before it.
  const shownLater = shownParts
    .filter((part) => part !== firstCut && (part.offset ?? -1) >= offset)
    .reduce((sum, part) => sum + ownLength(part) + 1, 0);
  const lengths = shownParts.map((part): [Part, number] => [part, shown.get(part) ?? 0]);
  const arePlacesKnown = facts.spans !== undefined || lostAt === undefined;
  return {
    offset,
    hidden: Math.max(facts.total - offset - shownLater, 0),
    spans: arePlacesKnown ? spansOf(lengths, meter.limit.bytes) : undefined,
  };
}
