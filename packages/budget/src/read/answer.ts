// The answers to `jq`, `grep`, `lines` and `page`, before they are brought within the budget.
import { addedText } from "@toolpipe/core/kit";
import type { JobFailure } from "@toolpipe/core/worker";
import type { Cutting } from "../cut/shorten.js";
import { MAX_DATA_LENGTH } from "../data/data.js";
import { pathMapOf } from "../map/data-outline.js";
import { type Outline, shortened } from "../map/drawing.js";
import { endOfLines } from "../map/start.js";
import type { Job, Output } from "../query/jobs.js";
import { canQuery, queries } from "../query/pool.js";
import { lineCount, lineCounter, startOfLine } from "../text/lines.js";
import { pagesOf, type Stretch, sizeOf } from "../text/stretch.js";
import { spelledAsIn } from "./accents.js";
import type { LineRange, Query } from "./query.js";
import type { StoredText } from "./stored-text.js";

export interface Answer {
  text: string;
  /** One line on the text, which is shown even if that is cut. */
  note?: string;
  isError?: true;
  /** How to cut it, if not as a tool's result. */
  outline?: Outline;
}

/** A part of a result, and what it is called. */
interface Part extends Stretch {
  name: string;
}

const SHAPE_LENGTH = 2400;
/** So many matches are seldom wanted for more than their total. */
const MATCHES_LENGTH = 1500;

export async function answerQuery(stored: StoredText, query: Query, cutting: Cutting): Promise<Answer> {
  const { text } = stored;
  const part = query.page ? pageOf(text, query.page) : query.lines && linesIn(text, query.lines);
  if (typeof part === "string") return { text: part, isError: true };
  if (query.jq !== undefined) return jq(stored, part, query.jq, cutting);
  if (query.grep !== undefined) return grep(text, part, query, cutting);
  const { start, end, name } = part as Part;
  // A range of lines was asked for to be read.
  return { text: text.slice(start, end), note: `[${name}.]`, outline: query.lines && {} };
}

function pageOf(text: string, number: number): Part | string {
  const pages = pagesOf(text);
  const page = pages[number - 1];
  if (page) return { ...page, name: `Page ${number} of ${pages.length}` };
  return pages.length > 1
    ? `page is past the end: the result has ${pages.length} pages.`
    : "This result is no document, and has no pages. Read on with offset, or ask with lines.";
}

function linesIn(text: string, range: LineRange): Part | string {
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

async function run(job: Job, { settings, context }: Cutting): Promise<{ value: Output } | JobFailure> {
  const limits = { timeoutMs: settings.queryTimeoutMs, signal: context.signal };
  if (canQuery || job.kind === "jq") return queries.run(job, limits);
  return (await import("../query/linear-grep.js")).linearGrep(job, limits);
}

function stopped({ cause, failure }: JobFailure, advice: string): Answer {
  const isTooMuch = cause === "time" || cause === "memory";
  return {
    text: isTooMuch
      ? `The query was stopped, as ${failure}. ${advice}`
      : `The query could not run, as ${failure}.`,
    note: cause !== "fault" ? undefined : `[Ask with ${canQuery ? "" : "grep, "}search, lines or offset.]`,
    isError: true,
  };
}

async function jq(
  stored: StoredText,
  page: Part | undefined,
  program: string,
  cutting: Cutting,
): Promise<Answer> {
  const { data, remarks } = stored.data(page);
  const within = page ?? { start: 0, end: stored.text.length };
  if (sizeOf(within) > MAX_DATA_LENGTH) return { text: remarks.join(" "), isError: true };
  const input = data?.json ?? stored.text.slice(within.start, within.end);
  const outcome = await run(
    { kind: "jq", program: spelledAsIn(input, program), input, isJson: !!data },
    cutting,
  );
  if (!("value" in outcome))
    return stopped(
      outcome,
      "Ask for less. If the result itself is too large for jq, grep and search still work.",
    );
  const { text, error, hint } = outcome.value;
  if (error === undefined && hint === undefined) return { text: text || "[The query gave no output.]" };

  const subject = data
    ? [`. is ${data.subject}:`, ...data.remarks]
    : [". is the array of the result's lines, as strings.", ...remarks];
  const paths = data && pathMapOf(data);
  const withShape = (opening: string, answer: (text: string) => Answer): Answer => {
    for (let length = SHAPE_LENGTH; length > 100; length >>= 1) {
      const shape = shortened([...subject, ...(paths?.lines(length - subject.join().length) ?? [])], length);
      const made = answer([opening, ...shape].join("\n"));
      if (cutting.meter.fits({ content: [made.text, made.note ?? ""].map(addedText), isError: made.isError }))
        return made;
    }
    return answer(opening);
  };
  if (error !== undefined) return withShape(error, (told) => ({ text: told, isError: true }));
  if (text !== "") return withShape(`[${hint}]`, (note) => ({ text, note }));
  return withShape(`[The query gave no output. ${hint}]`, (told) => ({ text: told }));
}

async function grep(text: string, part: Part | undefined, query: Query, cutting: Cutting): Promise<Answer> {
  const input = part ? text.slice(part.start, part.end) : text;
  const firstLine = part ? lineCounter(text)(part.start) : 1;
  const pattern = spelledAsIn(input, query.grep ?? "");
  const hasPages = !part && pagesOf(text).length > 1;
  const outcome = await run(
    { kind: "grep", pattern, input, firstLine, context: query.context, hasPages },
    cutting,
  );
  if (!("value" in outcome))
    return stopped(outcome, "Use a simpler expression, with no repetition inside another.");
  const { text: matches, error, hint } = outcome.value;
  if (error !== undefined) return { text: error, isError: true };
  const note = `[${part ? `${part.name}: ` : ""}${hint}]`;
  if (matches === "") return { text: note };
  return {
    text: matches,
    note,
    outline: { endOfStart: (limit) => endOfLines(matches, MATCHES_LENGTH, limit) },
  };
}
