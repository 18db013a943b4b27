// Remarks come with each answer that they bear on, since the model may have read the map long before.
import type { ContentBlock, ToolResult } from "@toolpipe/core";
import { isForUserAlone, REMARKS_KEY } from "@toolpipe/core/internal";
import { isText } from "@toolpipe/core/kit";
import { type Cost, fitsIn, type Meter, minus } from "../meter.js";
import { clip } from "../slice.js";
import { longestFacts, MAX_ADVICE, withNote } from "./note.js";

/** The share of the room beside a note that remarks may take. */
const SHARE = 0.6;
const MAX_COUNT = 16;

/** As many of the first remarks as leave room for some of an answer, each in brackets on a line of its own. */
export function fitRemarks(remarks: string[], meter: Meter, tool: string): string | undefined {
  if (remarks.length === 0) return undefined;
  const facts = longestFacts(tool);
  const costOf = (advice?: string): Cost =>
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

/** An answer as it is stored when it is cut. What is true of it is true of every answer that is taken from it. */
export function withRemarks(answer: ToolResult, remarks: string[] = []): ToolResult {
  return remarks.length === 0 ? answer : { ...answer, _meta: { ...answer._meta, [REMARKS_KEY]: remarks } };
}

export function remarksOf({ _meta }: ToolResult): string[] {
  const remarks = _meta?.[REMARKS_KEY];
  return Array.isArray(remarks) ? remarks.filter((remark) => typeof remark === "string") : [];
}

/** Marks an answer's last block, whose remarks start at this line, so that a smaller budget further out keeps them in view. */
export function markRemarks(answer: ToolResult, firstLine: number): ToolResult {
  const mark = (block: ContentBlock, index: number): ContentBlock =>
    index === answer.content.length - 1 ? { ...block, _meta: { [REMARKS_KEY]: firstLine } } : block;
  return { ...answer, content: answer.content.map(mark) };
}

/** Takes such a block off an answer that is to be cut again. Gives all of its lines, and those that are remarks. */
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
