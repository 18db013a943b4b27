// Turns the output of a `read_result` query into a tool result that fits the budget. The pages of `offset`
// and the match lists of `search` are made elsewhere, in `page.ts` and `search.ts`.
import type { ToolResult } from "@toolpipe/core";
import { withReaderCall } from "@toolpipe/core/internal";
import { addedText } from "@toolpipe/core/kit";
import type { JobFailure } from "@toolpipe/core/worker";
import { type CutContext, shorten } from "../cut/shorten.js";
import type { CutPreview } from "../map/render.js";
import { hasWorkers } from "../query/worker-module.js";
import { fitRemarks, markRemarks } from "./remarks.js";

export interface QueryAnswer {
  text: string;
  /** One line about the text, such as a total. It is shown even if the text is cut. */
  note?: string;
  /**
   * Warnings about ways in which the text could mislead. They are shown even if it is cut, and with the
   * answer to every later query on it.
   */
  remarks?: string[];
  /**
   * Descriptions of jq's `.`, the longest first. The first that fits is added after `note`, or after the text
   * if there is no note.
   */
  shapes?: string[][];
  isError?: true;
  /** Set if the query gave no output. `text` then says so. */
  isEmpty?: true;
  /**
   * The ids in the example calls that the text contains, so that a proxy which renames the tool can rewrite
   * those calls.
   */
  namedIds?: string[];
  /**
   * How to cut the answer if it is too long. By default it is cut like a tool's result, and `{}` means to
   * fill the budget with text.
   */
  preview?: CutPreview;
}

/** The answer for a query whose job failed. `advice` is added if it ran out of time or memory. */
export function failedQueryAnswer({ cause, failure }: JobFailure, advice: string): QueryAnswer {
  const isTooMuch = cause === "time" || cause === "memory";
  return {
    text: isTooMuch
      ? `The query was stopped, as ${failure}. ${advice}`
      : `The query could not run, as ${failure}.`,
    note: cause !== "fault" ? undefined : `Ask with ${hasWorkers ? "" : "grep, "}search, lines or offset.`,
    isError: true,
  };
}

/**
 * Builds the result for an answer, and cuts it if it is too long. The first block has the text alone, and the
 * second has the note and the remarks. `callRemarks` are about the call itself, such as an unknown argument.
 */
export async function fitAnswer(
  answer: QueryAnswer,
  callRemarks: string[],
  cutContext: CutContext,
): Promise<ToolResult> {
  const { text, note, remarks = [], shapes = [], namedIds = [], isError, preview } = answer;
  const { meter, settings } = cutContext;
  const opening = [...(note === undefined ? [] : [note]), ...callRemarks];
  const advice = fitRemarks([...opening, ...remarks], meter, settings.toolName);
  const resultOf = (...texts: (string | undefined)[]): ToolResult => ({
    content: texts.flatMap((each) => (each === undefined ? [] : [addedText(each)])),
    ...(isError && { isError }),
  });
  for (const shape of [...shapes, []]) {
    const withShape = (start: string | undefined): string => [start ?? [], shape].flat().join("\n");
    const result =
      note === undefined ? resultOf(withShape(text), advice) : resultOf(text, withShape(advice) || undefined);
    // The mark says that the block has remarks from some line to its end, so a shape must not follow them.
    const endsWithRemarks = advice !== undefined && remarks.length > 0 && shape.length === 0;
    const marked = endsWithRemarks ? markRemarks(result, opening.length) : result;
    const named = namedIds.reduce((each, id) => withReaderCall(each, settings.toolName, id), marked);
    if (meter.fits(named)) return named;
  }
  return shorten(resultOf(text), { ...cutContext, preview, advice, remarks });
}
