// The answers that are lines of the text: to `page`, `lines` and `grep`.
import type { Cutting } from "../cut/shorten.js";
import { endOfLines } from "../map/start.js";
import { runQuery } from "../query/pool.js";
import { lineCount, lineCounter, startOfLine } from "../text/lines.js";
import { pagesOf, type Stretch } from "../text/stretch.js";
import { type Answer, stopped } from "./answer.js";
import type { LineRange, Query } from "./query.js";
import type { StoredText } from "./stored-text.js";

/** A page or a range of lines, and what it is called. */
export interface Excerpt extends Stretch {
  name: string;
}

/** So many matches are seldom wanted for more than their total. */
const MATCHES_LENGTH = 1500;

/** The page or the lines that a query names, or why the text has none such. */
export function excerptFor(text: string, { page, lines }: Query): Excerpt | string | undefined {
  return page ? pageOf(text, page) : lines && linesIn(text, lines);
}

function pageOf(text: string, number: number): Excerpt | string {
  const pages = pagesOf(text);
  const page = pages[number - 1];
  if (page) return { ...page, name: `Page ${number} of ${pages.length}` };
  return pages.length > 1
    ? `page is past the end: the result has ${pages.length} pages.`
    : "This result is no document, and has no pages. Read on with offset, or ask with lines.";
}

function linesIn(text: string, range: LineRange): Excerpt | string {
  const count = lineCount(text);
  const [from, to] = [
    range.from < 0 ? Math.max(count + range.from + 1, 1) : range.from,
    Math.min(range.to, count),
  ];
  if (from > count) return `lines is past the end: the result has ${count} lines.`;
  const [start, next] = [startOfLine(text, from), startOfLine(text, to + 1)];
  const end = start + text.slice(start, next).replace(/\r?\n$/, "").length;
  return { start, end, name: `Lines ${from} to ${to} of ${count}` };
}

export function excerptAnswer(text: string, { start, end, name }: Excerpt, { lines }: Query): Answer {
  // A range of lines was asked for to be read.
  return { text: text.slice(start, end), note: `${name}.`, outline: lines && {} };
}

export async function grepAnswer(
  stored: StoredText,
  excerpt: Excerpt | undefined,
  { grep: pattern = "", context }: Query,
  cutting: Cutting,
): Promise<Answer> {
  const { text } = stored;
  const places = await stored.places(cutting.context);
  const input = text.slice(excerpt?.start, excerpt?.end);
  const firstLine = excerpt ? lineCounter(text)(excerpt.start) : 1;
  const hasPages = !excerpt && !places && pagesOf(text).length > 1;
  const outcome = await runQuery(
    { kind: "grep", pattern, input, firstLine, firstOffset: excerpt?.start ?? 0, context, hasPages, places },
    input.length,
    cutting.context,
    cutting.settings.queryTimeoutMs,
  );
  if (!("value" in outcome))
    return stopped(outcome, "Use a simpler expression, with no repetition inside another.");
  const { text: matches, error, hint } = outcome.value;
  if (error !== undefined) return { text: error, isError: true };
  const note = `${excerpt ? `${excerpt.name}: ` : ""}${hint}`;
  if (matches === "") return { text: `[${note}]` };
  return {
    text: matches,
    note,
    outline: { endOfStart: (limit) => endOfLines(matches, MATCHES_LENGTH, limit) },
  };
}
