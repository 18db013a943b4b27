// Fits the blocks whose audience is the user alone. `read_result` never shows such a block, so the result
// itself is where the user gets it. It still counts toward the budget, since most hosts also show it to their
// model.
import type { ContentBlock } from "@toolpipe/core";
import { isForUserAlone } from "@toolpipe/core/internal";
import { bodyOf, textOf, withText } from "@toolpipe/core/kit";
import { type BudgetCost, fitsIn, minus } from "../meter.js";
import { endOfSlice } from "../slice.js";

const CUT_HERE = "\n[The rest of this text is cut. See the note at the end of the result.]";

export interface UsersBlocks {
  /** The room that is left for the model's blocks. */
  room: BudgetCost;
  /** The user's blocks that are not shown whole. */
  unshown: ContentBlock[];
  /**
   * Returns the result's content, with the user's blocks back in their original positions. `parts` has what
   * is shown of each block for the model, in order.
   */
  mergeWith(parts: ContentBlock[][]): ContentBlock[];
}

/** Gives the user's blocks up to half of the room, the shortest first. A text that is too long keeps its start. */
export function fitUsersBlocks(
  content: ContentBlock[],
  room: BudgetCost,
  costOf: (block: ContentBlock) => BudgetCost,
): UsersBlocks {
  const sizeAt = (index: number): number => bodyOf(content[index])?.length ?? 0;
  const usersIndexes = content.flatMap((block, index) => (isForUserAlone(block) ? index : []));
  const shown = new Map<number, ContentBlock>();
  let [share, left] = [{ bytes: room.bytes / 2, tokens: room.tokens / 2 }, room];
  for (const index of usersIndexes.toSorted((a, b) => sizeAt(a) - sizeAt(b))) {
    const block = fitted(content[index] as ContentBlock, (each) => fitsIn(costOf(each), share));
    if (!block) continue;
    const cost = costOf(block);
    [share, left] = [minus(share, cost), minus(left, cost)];
    shown.set(index, block);
  }
  return {
    room: left,
    unshown: content.filter((block, index) => isForUserAlone(block) && shown.get(index) !== block),
    mergeWith(parts) {
      let next = 0;
      const placed = content.flatMap(
        (block, index) => (isForUserAlone(block) ? shown.get(index) : parts[next++]) ?? [],
      );
      return [...placed, ...parts.slice(next).flat()];
    },
  };
}

function fitted(block: ContentBlock, fits: (block: ContentBlock) => boolean): ContentBlock | undefined {
  if (fits(block)) return block;
  const text = textOf(block) ?? "";
  const length = endOfSlice(text, 0, (slice) => text !== "" && fits(withText(block, slice + CUT_HERE)));
  return length > 0 ? withText(block, text.slice(0, length) + CUT_HERE) : undefined;
}
