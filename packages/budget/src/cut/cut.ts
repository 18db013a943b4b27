// Fits a result into its budget: divides the room among the note, the structured content, the user's blocks,
// the map (an outline of the whole result) and the model's text. Storing the whole result is left to
// `shorten.ts`.

import type { ContentBlock, ToolResult } from "@toolpipe/core";
import { CUT_KEY, type Segment, withoutMetaKey, withoutUsersCopies } from "@toolpipe/core/internal";
import { addedText, isRecord, isWithinSize, omit, textOf, withText } from "@toolpipe/core/kit";
import { type BudgetCost, type BudgetMeter, fitsIn, minus } from "../meter.js";
import { type NoteFacts, withNote } from "../read/note.js";
import { endOfSlice } from "../slice.js";
import { figuresOf } from "./figures.js";
import { fitMap } from "./fit-map.js";
import { byPriority, select } from "./select.js";
import type { CutSource } from "./source.js";
import { fitUsersBlocks } from "./users-blocks.js";

/**
 * A cut result, with what it doesn't show in full: segments (the blocks for the model, as text), and blocks
 * for the user alone.
 */
export interface CutOutcome {
  result: ToolResult;
  unshown: Segment[];
  usersUnshown: ContentBlock[];
}

/** Shortens a result to its budget, and appends the note that says what is missing and how to read it. */
export function cut(source: CutSource, meter: BudgetMeter): CutOutcome {
  const { segments, facts } = source;
  const costs = meter.addedCosts(source.result.isError);
  const { frame, room: roomForBlocks, more } = frameOf(source, meter, costs.structured);
  const users = fitUsersBlocks(source.result.content, roomForBlocks, costs.block);
  const { room: roomWithMap, unshown: usersUnshown } = users;
  const costWithMap = (map?: string[]): BudgetCost => meter.cost(withNote(frame, { ...facts, map }, meter));
  const { map, cost: costOfMap } = fitMap(source, roomWithMap, (lines) =>
    minus(costWithMap(lines), costWithMap()),
  );
  // A short start is of use only with its map. If the map has no room, the text fills the budget instead.
  const endOfStart = map || !source.preview?.map ? source.preview?.endOfStart : undefined;
  const keepsStructured = frame.structuredContent !== undefined;
  const isStructuredGone = source.result.structuredContent !== undefined && !keepsStructured;
  const structured = isStructuredGone
    ? "gone"
    : keepsStructured
      ? (facts.structured ?? "whole")
      : facts.structured;
  const candidates = segments.filter(({ isStructured }) => !(isStructured && keepsStructured));
  const ordered = byPriority(candidates);

  const roomForStart = minus(roomWithMap, costOfMap);
  const preface = map ? fitPreface(source, roomForStart, costs.block) : undefined;

  // Each attempt that is over the limit is repeated with less room. Only the first has the preface.
  for (
    let room = preface ? minus(roomForStart, costs.block(preface)) : roomForStart, attempt = 0;
    ;
    attempt++
  ) {
    const shown = select(ordered, room, costs.block, endOfStart);
    const isEmpty = shown.size === 0;
    const content = users.mergeWith(
      candidates.map((segment) => {
        const length = shown.get(segment);
        if (length === undefined) return [];
        return [
          length === segment.text.length
            ? segment.block
            : withText(segment.block, segment.text.slice(0, length)),
        ];
      }),
    );
    const isNonTextGone = candidates.some(
      (segment) => !shown.has(segment) && textOf(segment.block) === undefined,
    );
    const unshown = candidates.filter((segment) => shown.get(segment) !== segment.text.length);
    // Structured content that was kept is a last segment that counts as shown in the note's figures.
    const last = segments.at(-1);
    if (last?.isStructured && keepsStructured) shown.set(last, last.text.length);
    const result = withNote(
      { ...frame, content: preface && attempt === 0 ? [...content, preface] : content },
      {
        ...facts,
        ...figuresOf(source, shown, unshown, meter),
        structured,
        map,
        more: usersUnshown.length > 0 || facts.more === "users" ? "users" : isNonTextGone ? "other" : more,
      },
      meter,
    );
    if (meter.fits(result)) return { result, unshown, usersUnshown };
    // Give up if even the note alone is too large, or the attempts have run out. Dropping the copy of the
    // note's figures in `_meta` makes what room it can.
    if ((isEmpty && !(preface && attempt === 0)) || attempt === MAX_ATTEMPTS)
      return { result: withoutMetaKey(result, CUT_KEY), unshown, usersUnshown };
    room = lessRoom(room, meter.roomLeftBy(result), attempt);
  }
}

/**
 * Truncates the preview's preface (the start of a text inside the result) so that it takes at most 80% of the
 * room, or 10% if the result has a long start.
 */
function fitPreface(
  { preview }: CutSource,
  room: BudgetCost,
  costOf: (block: ContentBlock) => BudgetCost,
): ContentBlock | undefined {
  const { preface = "", start } = preview ?? {};
  const length = endOfSlice(preface, 0, (slice) =>
    fitsIn(costOf(addedText(slice)), room, start === "long" ? 0.1 : 0.8),
  );
  return length > 0 ? addedText(preface.slice(0, length)) : undefined;
}

/** The costs of the segments add up to about the cost of the whole result, so a second attempt is rare. */
const MAX_ATTEMPTS = 32;

/**
 * Shrinks the room in proportion to how far the result was over the limit. The correction doubles with each
 * attempt.
 */
function lessRoom(room: BudgetCost, left: BudgetCost, attempt: number): BudgetCost {
  const less = (measure: keyof BudgetCost): number => {
    const over = Math.max(-left[measure], 0) * 2 ** attempt;
    return over > 0 && room[measure] > 0 ? room[measure] ** 2 / (room[measure] + over) : room[measure] - over;
  };
  return { bytes: less("bytes"), tokens: less("tokens") };
}

/**
 * Returns the frame, which is what stays of a result apart from its blocks, and the room that the frame and
 * the note leave for blocks. The other fields, such as `_meta`, and then the structured content are each kept
 * whole if they take at most half of the room, or else dropped. `more` says what was dropped.
 */
function frameOf(
  { result, facts }: CutSource,
  meter: BudgetMeter,
  costOfStructured: (value: unknown) => BudgetCost,
): { frame: ToolResult; room: BudgetCost; more: NoteFacts["more"] } {
  const { structuredContent, isError } = result;
  const longest: NoteFacts = { ...facts, hidden: facts.total, offset: facts.total, more: "other", spans: [] };
  const bare: ToolResult = { content: [], ...(isError && { isError: true }) };
  const full: ToolResult = { ...omit(result, "structuredContent"), content: [] };
  const [bareRoom, fullRoom] = [bare, full].map((frame) =>
    meter.roomLeftBy(withNote(frame, longest, meter)),
  ) as [BudgetCost, BudgetCost];
  // `Math.min` is for a room that is negative, whose half would be more than the room itself.
  const leavesHalf = (measure: keyof BudgetCost): boolean =>
    fullRoom[measure] >= Math.min(bareRoom[measure], bareRoom[measure] / 2);
  // A `_meta` that is not an object can't hold the note's figures, so it is dropped.
  const keepsFields = isRecord(full._meta ?? {}) && leavesHalf("bytes") && leavesHalf("tokens");
  const [frame, room] = keepsFields ? [full, fullRoom] : [bare, bareRoom];
  const more = keepsFields ? facts.more : "other";
  if (structuredContent === undefined) return { frame, room, more };
  const cost = isWithinSize(structuredContent, meter.limit.bytes) && costOfStructured(structuredContent);
  // Structured content may have a copy of a user-only block, which is recognised only by comparing it with
  // that block. Once the block is cut, the copy would look as if it were meant for the model.
  const isShownCopy =
    cost && cost.tokens + cost.bytes > 0 && withoutUsersCopies(result) !== structuredContent;
  return cost && fitsIn(cost, room, 0.5) && !isShownCopy
    ? { frame: { ...frame, structuredContent }, room: minus(room, cost), more }
    : { frame, room, more: more ?? "structured" };
}
