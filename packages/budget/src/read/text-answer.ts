// Answers the queries of `read_result` that return lines of the text: `page`, `lines` and `grep`.
import type { CutContext } from "../cut/shorten.js";
import { endOfLines } from "../map/start.js";
import { runQuery } from "../query/pool.js";
import { lineCount, lineCounter, startOfLine } from "../text/lines.js";
import { type OffsetRange, pagesOf } from "../text/range.js";
import { failedQueryAnswer, type QueryAnswer } from "./answer.js";
import type { LineRange, ReaderQuery } from "./query.js";
import type { StoredText } from "./stored-text.js";

/** A page or a range of lines, with a label such as "Page 2 of 9". */
export interface NamedExcerpt extends OffsetRange {
  name: string;
}

/**
 * If the matches of `grep` don't fit, only about this many characters are shown. So many matches are seldom
 * wanted for more than their total.
 */
const MATCHES_LENGTH = 1500;

/**
 * Returns the page or the lines that a query names, an error message if they don't exist, or `undefined` if
 * it names neither.
 */
export function excerptFor(text: string, { page, lines }: ReaderQuery): NamedExcerpt | string | undefined {
  return page ? pageOf(text, page) : lines && linesIn(text, lines);
}

function pageOf(text: string, number: number): NamedExcerpt | string {
  const pages = pagesOf(text);
  const page = pages[number - 1];
  if (page) return { ...page, name: `Page ${number} of ${pages.length}` };
  return pages.length > 1
    ? `page is past the end: the result has ${pages.length} pages.`
    : "This result is no document, and has no pages. Read on with offset, or ask with lines.";
}

function linesIn(text: string, range: LineRange): NamedExcerpt | string {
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

export function excerptAnswer(
  text: string,
  { start, end, name }: NamedExcerpt,
  { lines }: ReaderQuery,
): QueryAnswer {
  // The model has asked for `lines` in order to read them, so a long range gets the empty preview: it fills
  // the budget and has no map. A long page is cut like a tool's result.
  return { text: text.slice(start, end), note: `${name}.`, preview: lines && {} };
}

export async function grepAnswer(
  stored: StoredText,
  excerpt: NamedExcerpt | undefined,
  { grep: pattern = "", context }: ReaderQuery,
  cutContext: CutContext,
): Promise<QueryAnswer> {
  const { text } = stored;
  const sectionIndex = await stored.sectionIndex(cutContext.context);
  const input = text.slice(excerpt?.start, excerpt?.end);
  const firstLine = excerpt ? lineCounter(text)(excerpt.start) : 1;
  const hasPages = !excerpt && !sectionIndex && pagesOf(text).length > 1;
  const outcome = await runQuery(
    {
      kind: "grep",
      pattern,
      input,
      firstLine,
      firstOffset: excerpt?.start ?? 0,
      context,
      hasPages,
      sectionIndex,
    },
    input.length,
    cutContext.context,
    cutContext.settings.queryTimeoutMs,
  );
  if (!("value" in outcome))
    return failedQueryAnswer(outcome, "Use a simpler expression, with no repetition inside another.");
  const { text: matches, error, hint } = outcome.value;
  if (error !== undefined) return { text: error, isError: true };
  const note = `${excerpt ? `${excerpt.name}: ` : ""}${hint}`;
  if (matches === "") return { text: `[${note}]` };
  return {
    text: matches,
    note,
    preview: { endOfStart: (limit) => endOfLines(matches, MATCHES_LENGTH, limit) },
  };
}
