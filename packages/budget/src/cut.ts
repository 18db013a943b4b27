import type { ContentBlock, ToolResult } from "@toolpipe/core";
import { addedText, omit, textOf } from "@toolpipe/core/kit";
import { type Cost, FREE, fits, type Meter, minus } from "./meter.js";
import { type Part, partsOf } from "./parts.js";
import { endOfSlice } from "./slice.js";

/** What a note has to tell, in characters of the result's text. */
export interface Cut {
  hidden: number;
  total: number;
  /** Where the first thing that is not shown begins. */
  offset: number;
  /** Whether something went that is no text: media, structured content or `_meta`. */
  more: boolean;
}

/** The largest figures, by which room is set aside for a note. */
export const WORST: Cut = { hidden: 999_999_999, total: 999_999_999, offset: 999_999_999, more: true };

const USUAL_PRIORITY = 0.5;

/** Cuts a result that is over its budget, and appends the note. */
export function cut(result: ToolResult, meter: Meter, note: (cut: Cut) => string): ToolResult {
  const parts = partsOf(result);
  const total = parts.reduce((sum, { text }) => sum + text.length + 1, 0) - Math.min(parts.length, 1);
  let reserved = meter.block(addedText(note({ hidden: total, total, offset: total, more: true })));
  for (;;) {
    const { kept, ...facts } = select(result, parts, meter, reserved);
    const last = addedText(note({ ...facts, total, offset: Math.min(facts.offset, total) }));
    // To a tokenizer, a smaller number may cost more than a larger one.
    const cost = meter.block(last);
    if (fits(cost, reserved)) return { ...kept, content: [...kept.content, last] };
    reserved = {
      bytes: Math.max(cost.bytes, reserved.bytes),
      tokens: Math.max(cost.tokens, reserved.tokens),
    };
  }
}

function select(
  result: ToolResult,
  parts: Part[],
  meter: Meter,
  note: Cost,
): Omit<Cut, "total"> & { kept: ToolResult } {
  const { structuredContent, isError } = result;
  // Structured content and the result's other fields stay whole or go whole. Each may take half of the room.
  const bare: ToolResult = { content: [], ...(isError && { isError: true }) };
  const full: ToolResult = { ...omit(result, "structuredContent"), content: [] };
  const [bareRoom, fullRoom] = [
    minus(meter.roomBeside(bare, []), note),
    minus(meter.roomBeside(full, []), note),
  ];
  const keepsFields = fullRoom.bytes >= bareRoom.bytes / 2;
  let room = keepsFields ? fullRoom : bareRoom;
  const structuredCost = structuredContent === undefined ? undefined : meter.structured(structuredContent);
  const keepsStructured = structuredCost !== undefined && fits(structuredCost, room, 0.5);
  if (keepsStructured) room = minus(room, structuredCost);

  const candidates = parts.filter((part) => !(part.isStructured && keepsStructured));
  const chosen = new Map<Part, { block: ContentBlock; length: number }>();
  let isFull = false;
  for (const part of candidates.toSorted((a, b) => priorityOf(b) - priorityOf(a))) {
    const cost = meter.block(part.block);
    // Once a text is cut, nothing of lower priority is shown, unless it costs nothing.
    if (fits(cost, isFull ? FREE : room)) {
      chosen.set(part, { block: part.block, length: part.text.length });
      room = minus(room, cost);
    } else if (!isFull && textOf(part.block) !== undefined) {
      const length = endOfSlice(part.text, 0, (text) => fits(meter.block(withText(part.block, text)), room));
      if (length > 0) chosen.set(part, { block: withText(part.block, part.text.slice(0, length)), length });
      isFull = true;
    }
  }

  const missing = candidates.filter((part) => chosen.get(part)?.block !== part.block);
  const [first] = missing;
  const hidden = missing.reduce((sum, part) => sum + part.text.length - (chosen.get(part)?.length ?? 0), 0);
  return {
    kept: {
      ...(keepsFields ? full : bare),
      content: candidates.flatMap((part) => chosen.get(part)?.block ?? []),
      ...(keepsStructured && { structuredContent }),
    },
    hidden,
    offset: first ? first.offset + (chosen.get(first)?.length ?? 0) : Infinity,
    more:
      !keepsFields ||
      (structuredCost !== undefined && !keepsStructured) ||
      missing.some(({ block }) => textOf(block) === undefined),
  };
}

function priorityOf({ block }: Part): number {
  const priority = block?.annotations?.priority;
  return typeof priority === "number" ? priority : USUAL_PRIORITY;
}

function withText(block: ContentBlock, text: string): ContentBlock {
  return block.type === "resource"
    ? { ...block, resource: { ...block.resource, text } }
    : ({ ...block, text } as ContentBlock);
}
