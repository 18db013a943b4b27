// An answer to any query but `search` and `offset`, and how it is brought within the budget.
import type { ToolResult } from "@toolpipe/core";
import { withReaderCall } from "@toolpipe/core/internal";
import { addedText } from "@toolpipe/core/kit";
import type { JobFailure } from "@toolpipe/core/worker";
import { type Cutting, shorten } from "../cut/shorten.js";
import type { Outline } from "../map/drawing.js";
import { canQuery } from "../query/worker-module.js";
import { fitRemarks, markRemarks } from "./remarks.js";

export interface Answer {
  text: string;
  /** One line on the text, which is shown even if that is cut. */
  note?: string;
  /** Where the text may mislead. They are shown even if it is cut, and with every answer that is taken from it. */
  remarks?: string[];
  /** What `.` is, the longest form first. The first that fits follows the note, or the text if there is none. */
  shapes?: string[][];
  isError?: true;
  /** The query gave nothing, which the text then says. */
  isEmpty?: true;
  /** The ids of the calls that its text names, for a hop that renames the tool. */
  namedIds?: string[];
  /** How to cut it, if not as a tool's result. */
  outline?: Outline;
}

export function stopped({ cause, failure }: JobFailure, advice: string): Answer {
  const isTooMuch = cause === "time" || cause === "memory";
  return {
    text: isTooMuch
      ? `The query was stopped, as ${failure}. ${advice}`
      : `The query could not run, as ${failure}.`,
    note: cause !== "fault" ? undefined : `Ask with ${canQuery ? "" : "grep, "}search, lines or offset.`,
    isError: true,
  };
}

/** The first block has the text alone, and the second all that is said of it. `said` are remarks on the call itself. */
export async function fitAnswer(answer: Answer, said: string[], cutting: Cutting): Promise<ToolResult> {
  const { text, note, remarks = [], shapes = [], namedIds = [], isError, outline } = answer;
  const { meter, settings } = cutting;
  const opening = [...(note === undefined ? [] : [note]), ...said];
  const advice = fitRemarks([...opening, ...remarks], meter, settings.toolName);
  const resultOf = (...texts: (string | undefined)[]): ToolResult => ({
    content: texts.flatMap((each) => (each === undefined ? [] : [addedText(each)])),
    ...(isError && { isError }),
  });
  for (const shape of [...shapes, []]) {
    const withShape = (start: string | undefined): string => [start ?? [], shape].flat().join("\n");
    const result =
      note === undefined ? resultOf(withShape(text), advice) : resultOf(text, withShape(advice) || undefined);
    const hasOnlyRemarks = advice !== undefined && remarks.length > 0 && shape.length === 0;
    const marked = hasOnlyRemarks ? markRemarks(result, opening.length) : result;
    const named = namedIds.reduce((each, id) => withReaderCall(each, settings.toolName, id), marked);
    if (meter.fits(named)) return named;
  }
  return shorten(resultOf(text), { ...cutting, outline, advice, remarks });
}
