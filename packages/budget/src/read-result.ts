import type { Tool, ToolResult } from "@toolpipe/core";
import { addedText, errorResult } from "@toolpipe/core/kit";
import { FREE, fits, type Meter } from "./meter.js";
import { search } from "./search.js";
import { codePointStart, endOfSlice } from "./slice.js";

export function definition(name: string): Tool {
  return {
    name,
    description: "Reads on in a tool result that was cut, a page at a time, or searches it.",
    inputSchema: {
      type: "object",
      properties: {
        id: { type: "string", description: "The id in the note at the end of the result." },
        offset: { type: "integer", description: "Where to start, in characters. Default: 0." },
        search: {
          type: "string",
          description: "Text to find, in any case. Gives the offset and surroundings of each match.",
        },
      },
      required: ["id"],
    },
    annotations: { readOnlyHint: true },
  };
}

export interface Query {
  id: string;
  offset: number;
  search?: string;
}

/** The arguments of a call, or what is wrong with them. Models in strict mode send `null` for what they leave out. */
export function readQuery({ id, offset, search: needle }: Record<string, unknown>): Query | string {
  const start = typeof offset === "string" && /^\d+$/.test(offset) ? Number(offset) : (offset ?? 0);
  if (typeof id !== "string") return "id must be the string from the note at the end of a cut result.";
  if (typeof start !== "number" || !Number.isInteger(start) || start < 0)
    return "offset must be a whole number from 0 up.";
  if (typeof (needle ?? "") !== "string") return "search must be a string.";
  return { id, offset: start, search: (needle as string | null) || undefined };
}

/** How a note says what to call next. */
export function nextCall(toolName: string, id: string, offset: number): string {
  return `${toolName} ${JSON.stringify({ id, offset })}`;
}

/** Answers a query within the budget: the first block has what was read, the second how to go on. */
export function read(text: string, query: Query, meter: Meter, toolName: string): ToolResult {
  if (query.offset > text.length)
    return errorResult(`offset is past the end: the result has ${text.length} characters.`);
  const start = codePointStart(text, query.offset);
  const isWithin = (result: ToolResult): boolean => fits(FREE, meter.roomBeside(result, result.content));
  if (query.search !== undefined) return search(text, start, query.search, isWithin);

  const page = (slice: string): ToolResult => {
    const end = start + slice.length;
    const next = end < text.length ? `Go on with ${nextCall(toolName, query.id, end)}` : "This is the end.";
    return {
      content: [addedText(slice), addedText(`[Characters ${start} to ${end} of ${text.length}. ${next}]`)],
    };
  };
  return page(
    text.slice(
      start,
      endOfSlice(text, start, (slice) => isWithin(page(slice))),
    ),
  );
}
