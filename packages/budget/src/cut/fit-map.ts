import { shortened } from "../map/drawing.js";
import { type Cost, fitsIn, NO_COST } from "../meter.js";
import type { Source } from "./source.js";

/** With a short start and one answer, a first call then costs a model less than 8,000 characters. */
const MAX_LENGTH = 5000;
/** A map with less room than this would say nothing of use. */
const MIN_LENGTH = 300;
/** The share of the room that a map may take, beside a short start and beside one that fills the budget. */
const SHARES = { short: 0.8, filling: 0.12 };

/** The fullest map that this room holds, and its cost; none if the room is too small. */
export function fitMap(
  { outline }: Source,
  room: Cost,
  costOf: (lines: string[]) => Cost,
): { map?: string[]; cost: Cost } {
  const share = outline?.fills ? SHARES.filling : SHARES.short;
  for (let maxLength = MAX_LENGTH; outline?.map; ) {
    const map = shortened(outline.map(maxLength), maxLength);
    const cost = costOf(map);
    // The least of a map is worth more than its share.
    if (map.length > 0 && fitsIn(cost, room, maxLength === MIN_LENGTH ? SHARES.short : share))
      return { map, cost };
    if (map.length === 0 || maxLength === MIN_LENGTH) break;
    const excess =
      Math.max(cost.bytes / Math.max(room.bytes, 1), cost.tokens / Math.max(room.tokens, 1)) / share;
    maxLength = Math.max(Math.floor((map.join("\n").length / Math.max(excess, 1)) * 0.97), MIN_LENGTH);
  }
  return { cost: NO_COST };
}
