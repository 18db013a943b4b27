// `grep` where there is no worker thread. Nothing can stop a match on the main thread, so it is made with RE2, which
// takes at most one step for each character of a line and instruction of the expression.
import type { JobFailure, JobLimits } from "@toolpipe/core/worker";
import { RE2JS, RE2JSException } from "re2js";
import { clip } from "../slice.js";
import { compile, lineSearch, linesFor, report } from "./grep.js";
import type { GrepJob, Output } from "./jobs.js";

/** A step takes up to about 25 ns. One line has to be searched without a pause, so this is the longest that others wait. */
const MAX_STEPS_IN_A_LINE = 100_000_000;
const STEPS_BETWEEN_PAUSES = 2_000_000;
/** Compiling can't pause either, and its program has to fit in the 128 MB of a Cloudflare Worker. */
const MAX_LENGTH = 1000;
const MAX_EXPANDED_LENGTH = 100_000;
/** RE2 refuses repetitions that make more copies than this, also by nesting. */
const MAX_COPIES = 1000;

export async function linearGrep(
  job: GrepJob,
  { timeoutMs, signal }: JobLimits,
): Promise<{ value: Output } | JobFailure> {
  const deadline = performance.now() + timeoutMs;
  const expression = compile(job);
  if (typeof expression === "string") return { value: { text: "", error: expression } };
  const program = toProgram(expression);
  if (typeof program === "string") return refusal(program);

  const lines = linesFor(job);
  const placeIn = lineSearch(job, (text) => {
    const matcher = program.matcher(text);
    return matcher.find() ? matcher.start() : -1;
  });
  const places: number[] = [];
  let stepsSincePause = 0;
  for (const line of lines) {
    const steps = (line.length + 1) * program.programSize();
    if (steps > MAX_STEPS_IN_A_LINE)
      return refusal(`can't try so large an expression on a line of ${line.length} characters`);
    stepsSincePause += steps;
    if (stepsSincePause > STEPS_BETWEEN_PAUSES) {
      stepsSincePause = steps;
      await new Promise((resolve) => setTimeout(resolve, 0));
      signal.throwIfAborted();
      if (performance.now() > deadline)
        return { cause: "time", failure: `it ran past the time limit of ${timeoutMs / 1000} s` };
    }
    places.push(placeIn(line));
  }
  return { value: report(job, expression, lines, places) };
}

function refusal(reason: string): { value: Output } {
  const error = `This server has no worker thread for grep, so it ${reason}. Use a simpler expression, or ask with search.`;
  return { value: { text: "", error } };
}

/** The expression as RE2's program, or why it can't be one, in words that can follow "it". */
function toProgram(expression: RegExp): RE2JS | string {
  const { source } = expression;
  if (source.length > MAX_LENGTH) return `takes expressions of up to ${MAX_LENGTH} characters`;
  if (source.length * mostCopies(source) > MAX_EXPANDED_LENGTH)
    return "can't take such high counts of repetition in so long an expression";
  try {
    return RE2JS.compile(RE2JS.translateRegExp(expression), RE2JS.LOOKBEHINDS);
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    return `uses RE2, which has no lookahead and no backreferences (${clip(error.message, 200)})`;
  }
}

/** No part of an expression is copied more often than this by counts such as `{3}` and `{2,5}`. */
function mostCopies(source: string): number {
  const counts = [...source.matchAll(/(\d+),?\}/g)].map(([, count]) => Math.max(Number(count), 1));
  return Math.min(
    counts.reduce((product, count) => product * count, 1),
    MAX_COPIES,
  );
}
