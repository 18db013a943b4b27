import { MAX_MAP_LENGTH, MIN_MAP_LENGTH, truncateMap } from "../map/render.js";
import { type BudgetCost, fitsIn, NO_COST } from "../meter.js";
import type { CutSource } from "./source.js";

/**
 * The share of the room that a map may take, by how much of the text is shown with it: a short start, a long
 * start, or as much as fills the budget.
 */
const SHARES = { short: 0.8, long: 0.3, filling: 0.12 };

/**
 * Returns the longest version of the map (the outline of a cut result) that fits its share of the room, and
 * its cost. It returns no map if even the shortest version is too large.
 */
export function fitMap(
  { preview }: CutSource,
  room: BudgetCost,
  costOf: (lines: string[]) => BudgetCost,
): { map?: string[]; cost: BudgetCost } {
  const share = SHARES[preview?.start ?? "short"];
  for (let maxLength = MAX_MAP_LENGTH; preview?.map; ) {
    const map = truncateMap(preview.map(maxLength), maxLength);
    const cost = costOf(map);
    // The shortest version of a map is useful enough to take the largest share, whatever the start.
    if (map.length > 0 && fitsIn(cost, room, maxLength === MIN_MAP_LENGTH ? SHARES.short : share))
      return { map, cost };
    if (map.length === 0 || maxLength === MIN_MAP_LENGTH) break;
    const excess =
      Math.max(cost.bytes / Math.max(room.bytes, 1), cost.tokens / Math.max(room.tokens, 1)) / share;
    // Aim 3% below the estimate, since cost is only roughly proportional to length.
    maxLength = Math.max(Math.floor((map.join("\n").length / Math.max(excess, 1)) * 0.97), MIN_MAP_LENGTH);
  }
  return { cost: NO_COST };
}
