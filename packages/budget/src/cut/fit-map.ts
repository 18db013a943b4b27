import { MAX_MAP_LENGTH, MIN_MAP_LENGTH, shortened } from "../map/drawing.js";
import { type Cost, fitsIn, NO_COST } from "../meter.js";
import type { Source } from "./source.js";

/** The share of the room that a map may take, beside each kind of start. */
const SHARES = { short: 0.8, long: 0.3, filling: 0.12 };

/** The fullest map that this room holds, and its cost; none if the room is too small. */
export function fitMap(
  { outline }: Source,
  room: Cost,
  costOf: (lines: string[]) => Cost,
): { map?: string[]; cost: Cost } {
  const share = SHARES[outline?.start ?? "short"];
  for (let maxLength = MAX_MAP_LENGTH; outline?.map; ) {
    const map = shortened(outline.map(maxLength), maxLength);
    const cost = costOf(map);
    // The least of a map is worth more than its share.
    if (map.length > 0 && fitsIn(cost, room, maxLength === MIN_MAP_LENGTH ? SHARES.short : share))
      return { map, cost };
    if (map.length === 0 || maxLength === MIN_MAP_LENGTH) break;
    const excess =
      Math.max(cost.bytes / Math.max(room.bytes, 1), cost.tokens / Math.max(room.tokens, 1)) / share;
    maxLength = Math.max(Math.floor((map.join("\n").length / Math.max(excess, 1)) * 0.97), MIN_MAP_LENGTH);
  }
  return { cost: NO_COST };
}
