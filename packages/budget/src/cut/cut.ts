import type { ContentBlock, ToolResult } from "@toolpipe/core";
import { CUT_KEY, type Segment, withoutMetaKey, withoutUsersCopies } from "@toolpipe/core/internal";
import { addedText, isRecord, isWithinSize, omit, textOf, withText } from "@toolpipe/core/kit";
import { type Cost, fitsIn, type Meter, minus } from "../meter.js";
import { type Facts, withNote } from "../read/note.js";
import { endOfSlice } from "../slice.js";
import { figuresOf } from "./figures.js";
import { fitMap } from "./fit-map.js";
import { byPriority, select } from "./select.js";
import type { Source } from "./source.js";
import { fitUsersBlocks } from "./users-blocks.js";

/** A result that is cut, and what it doesn't show whole: segments of the model's text, and blocks for the user alone. */
export interface Cut {
  result: ToolResult;
  unshown: Segment[];
  usersUnshown: ContentBlock[];
}

/** Cuts a result to its budget, and appends the note. */
export function cut(source: Source, meter: Meter): Cut {
  const { segments, facts } = source;
  const costs = meter.addedCosts(source.result.isError);
  const { frame, room: roomForBlocks, more } = frameOf(source, meter, costs.structured);
  const users = fitUsersBlocks(source.result.content, roomForBlocks, costs.block);
  const { room: roomWithMap, unshown: usersUnshown } = users;
  const costWithMap = (map?: string[]): Cost => meter.cost(withNote(frame, { ...facts, map }, meter));
  const { map, cost: costOfMap } = fitMap(source, roomWithMap, (lines) =>
    minus(costWithMap(lines), costWithMap()),
  );
  // A start that has no room for its map beside it fills the budget.
  const endOfStart = map || !source.outline?.map ? source.outline?.endOfStart : undefined;
  const keepsStructured = frame.structuredContent !== undefined;
  const isGone = source.result.structuredContent !== undefined && !keepsStructured;
  const structured = isGone ? "gone" : keepsStructured ? (facts.structured ?? "whole") : facts.structured;
  const candidates = segments.filter(({ isStructured }) => !(isStructured && keepsStructured));
  const ordered = byPriority(candidates);

  const roomForStart = minus(roomWithMap, costOfMap);
  const preface = map ? fitPreface(source, roomForStart, costs.block) : undefined;

  for (
    let room = preface ? minus(roomForStart, costs.block(preface)) : roomForStart, attempt = 0;
    ;
    attempt++
  ) {
    const shown = select(ordered, room, costs.block, endOfStart);
    const isEmpty = shown.size === 0;
    const content = users.among(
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
    const isOtherGone = candidates.some(
      (segment) => !shown.has(segment) && textOf(segment.block) === undefined,
    );
    const unshown = candidates.filter((segment) => shown.get(segment) !== segment.text.length);
    const last = segments.at(-1);
    if (last?.isStructured && keepsStructured) shown.set(last, last.text.length);
    const result = withNote(
      { ...frame, content: preface && attempt === 0 ? [...content, preface] : content },
      {
        ...facts,
        ...figuresOf(source, shown, unshown, meter),
        structured,
        map,
        more: usersUnshown.length > 0 || facts.more === "users" ? "users" : isOtherGone ? "other" : more,
      },
      meter,
    );
    if (meter.fits(result)) return { result, unshown, usersUnshown };
    // The budget is so small that it holds the note alone.
    if ((isEmpty && !(preface && attempt === 0)) || attempt === MAX_ATTEMPTS)
      return { result: withoutMetaKey(result, CUT_KEY), unshown, usersUnshown };
    room = lessRoom(room, meter.roomBeside(result), attempt);
  }
}

/** As much of an outline's preface as fits the room that a short start has, or a tenth of the room for a long one. */
function fitPreface(
  { outline }: Source,
  room: Cost,
  costOf: (block: ContentBlock) => Cost,
): ContentBlock | undefined {
  const { preface = "", start } = outline ?? {};
  const length = endOfSlice(preface, 0, (slice) =>
    fitsIn(costOf(addedText(slice)), room, start === "long" ? 0.1 : 0.8),
  );
  return length > 0 ? addedText(preface.slice(0, length)) : undefined;
}

/** The costs of the segments add up to about the whole's, so a second attempt is rare. */
const MAX_ATTEMPTS = 32;

/** Shrinks the room by the share that the result was over, and by twice as much with each attempt. */
function lessRoom(room: Cost, left: Cost, attempt: number): Cost {
  const less = (measure: keyof Cost): number => {
    const over = Math.max(-left[measure], 0) * 2 ** attempt;
    return over > 0 && room[measure] > 0 ? room[measure] ** 2 / (room[measure] + over) : room[measure] - over;
  };
  return { bytes: less("bytes"), tokens: less("tokens") };
}

/**
 * What stays of a result beside its blocks, and the room that this and the note leave. The structured content and
 * the other fields stay whole or go whole, and each may take half of the room.
 */
function frameOf(
  { result, facts }: Source,
  meter: Meter,
  costOfStructured: (value: unknown) => Cost,
): { frame: ToolResult; room: Cost; more: Facts["more"] } {
  const { structuredContent, isError } = result;
  const longest: Facts = { ...facts, hidden: facts.total, offset: facts.total, more: "other", spans: [] };
  const bare: ToolResult = { content: [], ...(isError && { isError: true }) };
  const full: ToolResult = { ...omit(result, "structuredContent"), content: [] };
  const [bareRoom, fullRoom] = [bare, full].map((frame) =>
    meter.roomBeside(withNote(frame, longest, meter)),
  ) as [Cost, Cost];
  const leavesHalf = (measure: keyof Cost): boolean =>
    fullRoom[measure] >= Math.min(bareRoom[measure], bareRoom[measure] / 2);
  // A `_meta` that is no object has no place for the mark.
  const keepsFields = isRecord(full._meta ?? {}) && leavesHalf("bytes") && leavesHalf("tokens");
  const [frame, room] = keepsFields ? [full, fullRoom] : [bare, bareRoom];
  const more = keepsFields ? facts.more : "other";
  if (structuredContent === undefined) return { frame, room, more };
  const cost = isWithinSize(structuredContent, meter.limit.bytes) && costOfStructured(structuredContent);
  // A copy of a user's block is known by that block, and would pass for the model's once the block is cut.
  const isShownCopy =
    cost && cost.tokens + cost.bytes > 0 && withoutUsersCopies(result) !== structuredContent;
  return cost && fitsIn(cost, room, 0.5) && !isShownCopy
    ? { frame: { ...frame, structuredContent }, room: minus(room, cost), more }
    : { frame, room, more: more ?? "structured" };
}
