// Answers the `offset` query of `read_result`. A page here is as much of the stored text as fits the budget,
// with a note that gives the next offset. It is not a document's page.

import type { ToolResult } from "@toolpipe/core";
import { segmentsOf, withPageLength } from "@toolpipe/core/internal";
import { addedText, withText } from "@toolpipe/core/kit";
import { locate, spanOf } from "../cut/spans.js";
import type { BudgetMeter } from "../meter.js";
import { endOfSlice } from "../slice.js";
import { type EarlierCut, type NoteFacts, withNote } from "./note.js";

type PageFacts = Pick<NoteFacts, "total" | "tool" | "id" | "resource" | "advice"> & {
  start: number;
  maxLength?: number;
};

type PageWrapper = (slice: string) => ToolResult;

/**
 * Makes a page of a slice of text. `wrap` builds the result around the slice, and the note is added to that.
 */
export function pageResult(
  slice: string,
  facts: PageFacts,
  meter: BudgetMeter,
  wrap: PageWrapper = (text) => ({ content: [addedText(text)] }),
): ToolResult {
  const spans = [spanOf(facts.start, slice)];
  return withNote(wrap(slice), { ...facts, kind: "page", offset: facts.start + slice.length, spans }, meter);
}

/** Makes a page of the longest prefix of `text` that fits the budget. */
export function longestPage(
  text: string,
  { maxLength = Infinity, ...facts }: PageFacts,
  meter: BudgetMeter,
  wrap?: PageWrapper,
): { result: ToolResult; length: number } {
  const pageOf = (slice: string): ToolResult => pageResult(slice, facts, meter, wrap);
  const length = endOfSlice(text, 0, (slice) => slice.length <= maxLength && meter.fits(pageOf(slice)));
  return { result: pageOf(text.slice(0, length)), length };
}

/**
 * Shortens a page that an inner `budget` has made. Returns `undefined` if it has no text, or if not even a
 * very short page would fit.
 */
export function shortenPage({ rest, facts }: EarlierCut, meter: BudgetMeter): ToolResult | undefined {
  const { total, tool, id = "", start = 0, offset, advice } = facts;
  const { segments } = locate(segmentsOf({ content: rest.content }), facts.spans);
  // Find the block that still starts with the page's text. `lead` is text that a stage has put before that.
  const index = segments.findIndex((segment) => segment.offset === start && segment.lead === 0);
  const longest = segments.reduce(
    (most, segment) => (segment.text.length > (most?.text.length ?? 0) ? segment : most),
    segments[0],
  );
  const body = segments[index] ?? longest;
  if (!body) return undefined;
  const wrap = (slice: string): ToolResult => ({
    ...rest,
    content: rest.content.map((block) => (block === body.block ? withText(block, slice) : block)),
  });
  const { result, length } = longestPage(body.text, { total, tool, id, start, advice }, meter, wrap);
  if (length > 0 && index >= 0) return result;

  // Either nothing fits, or a stage has changed the page, so that its offsets in the tool's text are unknown.
  // The note then tells the model to call again, with an id that requests shorter pages.
  const share = Math.min(length / body.text.length || 0.5, 1) * 0.8;
  const pageLength = Math.floor((offset - start) * share);
  if (pageLength < MIN_PAGE_LENGTH) return undefined;
  const again: NoteFacts = {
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
