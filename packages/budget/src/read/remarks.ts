// A remark is a sentence that warns the model where an answer of `read_result` could mislead, for example
// that a row was left out. Remarks are repeated with each answer that they affect, since the model may have
// read the result's map long before.
import type { ContentBlock, ToolResult } from "@toolpipe/core";
import { isForUserAlone, REMARKS_KEY } from "@toolpipe/core/internal";
import { isText } from "@toolpipe/core/kit";
import { type BudgetCost, type BudgetMeter, fitsIn, minus } from "../meter.js";
import { clip } from "../slice.js";
import { longestFacts, MAX_ADVICE, withNote } from "./note.js";

/** The share of the budget that remarks may take, after the room for a note is deducted. */
const SHARE = 0.6;
const MAX_COUNT = 16;

/**
 * Formats as many of the first remarks as leave room for some of the answer, each in brackets on its own
 * line. If not even one fits, the first is truncated. `tool` is the name of `read_result`.
 */
export function fitRemarks(remarks: string[], meter: BudgetMeter, tool: string): string | undefined {
  if (remarks.length === 0) return undefined;
  const facts = longestFacts(tool);
  const costOf = (advice?: string): BudgetCost =>
    meter.cost(withNote({ content: [] }, { ...facts, advice }, meter));
  const bare = costOf();
  const fits = (advice: string): boolean =>
    advice.length <= MAX_ADVICE && fitsIn(minus(costOf(advice), bare), minus(meter.limit, bare), SHARE);
  const written = (lines: string[]): string => lines.map((line) => `[${line}]`).join("\n");
  for (let count = Math.min(remarks.length, MAX_COUNT); count > 0; count--) {
    const more = count < remarks.length ? [`${remarks.length - count} more remarks are left out.`] : [];
    const advice = written([...remarks.slice(0, count), ...more]);
    if (fits(advice)) return advice;
  }
  return [80, 40].map((length) => written([clip(remarks[0] as string, length)])).find(fits);
}

/**
 * Puts remarks into the `_meta` of an answer that is about to be cut and stored. They also apply to the
 * answer to every later query on it.
 */
export function withRemarks(answer: ToolResult, remarks: string[] = []): ToolResult {
  return remarks.length === 0 ? answer : { ...answer, _meta: { ...answer._meta, [REMARKS_KEY]: remarks } };
}

export function remarksOf({ _meta }: ToolResult): string[] {
  const remarks = _meta?.[REMARKS_KEY];
  return Array.isArray(remarks) ? remarks.filter((remark) => typeof remark === "string") : [];
}

/**
 * Marks an answer's last block as having remarks from line `firstLine` on, so that an outer `budget` with a
 * smaller limit keeps them visible.
 */
export function markRemarks(answer: ToolResult, firstLine: number): ToolResult {
  const mark = (block: ContentBlock, index: number): ContentBlock =>
    index === answer.content.length - 1 ? { ...block, _meta: { [REMARKS_KEY]: firstLine } } : block;
  return { ...answer, content: answer.content.map(mark) };
}

/**
 * Removes the block that `markRemarks` has marked from an answer that is about to be cut. Returns all of the
 * block's lines, and those that are remarks.
 */
export function takeRemarks(
  answer: ToolResult,
): { rest: ToolResult; lines: string[]; remarks: string[] } | undefined {
  const last = answer.content.at(-1);
  const firstLine = last?._meta?.[REMARKS_KEY];
  if (typeof firstLine !== "number" || !isText(last) || isForUserAlone(last) || last.text.length > MAX_ADVICE)
    return undefined;
  const lines = last.text.split("\n").map((line) => line.replace(/^\[(.*)\]$/, "$1"));
  return {
    rest: { ...answer, content: answer.content.slice(0, -1) },
    lines,
    remarks: lines.slice(firstLine),
  };
}
