import type { ToolResult } from "@toolpipe/core";
import { segmentsOf, withPageLength } from "@toolpipe/core/internal";
import { addedText, withText } from "@toolpipe/core/kit";
import { locate, spanOf } from "../cut/spans.js";
import type { Meter } from "../meter.js";
import { endOfSlice } from "../slice.js";
import { type CutBefore, type Facts, withNote } from "./note.js";

type PageFacts = Pick<Facts, "total" | "tool" | "id" | "resource" | "advice"> & {
  start: number;
  maxLength?: number;
};

type Around = (slice: string) => ToolResult;

/** A slice of a text as a page. `around` makes a result of it, to which the note is added. */
export function pageResult(
  slice: string,
  facts: PageFacts,
  meter: Meter,
  around: Around = (text) => ({ content: [addedText(text)] }),
): ToolResult {
  const spans = [spanOf(facts.start, slice)];
  return withNote(
    around(slice),
    { ...facts, kind: "page", offset: facts.start + slice.length, spans },
    meter,
  );
}

/** The longest start of `text` that fits as a page. */
export function page(
  text: string,
  { maxLength = Infinity, ...facts }: PageFacts,
  meter: Meter,
  around?: Around,
): { result: ToolResult; length: number } {
  const pageOf = (slice: string): ToolResult => pageResult(slice, facts, meter, around);
  const length = endOfSlice(text, 0, (slice) => slice.length <= maxLength && meter.fits(pageOf(slice)));
  return { result: pageOf(text.slice(0, length)), length };
}

/** Shows less of a page that a budget further in has made; `undefined` if none of it fits. */
export function shortenPage({ rest, facts }: CutBefore, meter: Meter): ToolResult | undefined {
  const { total, tool, id = "", start = 0, offset, advice } = facts;
  const { segments } = locate(segmentsOf({ content: rest.content }), facts.spans);
  const index = segments.findIndex((segment) => segment.offset === start && segment.lead === 0);
  const longest = segments.reduce(
    (most, segment) => (segment.text.length > (most?.text.length ?? 0) ? segment : most),
    segments[0],
  );
  const body = segments[index] ?? longest;
  if (!body) return undefined;
  const around = (slice: string): ToolResult => ({
    ...rest,
    content: rest.content.map((block) => (block === body.block ? withText(block, slice) : block)),
  });
  const { result, length } = page(body.text, { total, tool, id, start, advice }, meter, around);
  if (length > 0 && index >= 0) return result;

  // A stage has changed the page, so no place in it is known in the tool's text. It is asked for again, shorter.
  const share = Math.min(length / body.text.length || 0.5, 1) * 0.8;
  const pageLength = Math.floor((offset - start) * share);
  if (pageLength < MIN_PAGE_LENGTH) return undefined;
  const again: Facts = {
    kind: "page",
    total,
    tool,
    id: withPageLength(id, pageLength),
    start,
    offset: start,
  };
  return withNote({ content: [] }, again, meter);
}

const MIN_PAGE_LENGTH = 16;
