// Implements `grep` where there are no worker threads. Nothing can interrupt a match on the main thread, so
// this uses RE2, which takes at most one step for each pair of a line's character and a program's
// instruction. It pauses between lines to let other calls run.
import type { JobFailure, JobLimits } from "@toolpipe/core/worker";
import { RE2JS, RE2JSException } from "re2js";
import { clip } from "../slice.js";
import { compile, formatMatches, lineSearch, linesFor } from "./grep.js";
import type { GrepJob, QueryOutput } from "./jobs.js";

/**
 * A step takes up to about 25 ns. A line is searched without a pause, so this limits how long other calls
 * wait.
 */
const MAX_STEPS_IN_A_LINE = 100_000_000;
const STEPS_BETWEEN_PAUSES = 2_000_000;
/**
 * The longest expression. Compiling can't pause either, and the program has to fit in the 128 MB of a
 * Cloudflare Worker.
 */
const MAX_LENGTH = 1000;
const MAX_EXPANDED_LENGTH = 100_000;
/** RE2 rejects repetition counts that make more copies than this, nested ones included. */
const MAX_COPIES = 1000;

export async function linearGrep(
  job: GrepJob,
  { timeoutMs, signal }: JobLimits,
): Promise<{ value: QueryOutput } | JobFailure> {
  const deadline = performance.now() + timeoutMs;
  const expression = compile(job);
  if (typeof expression === "string") return { value: { text: "", error: expression } };
  const program = toProgram(expression);
  if (typeof program === "string") return refusal(program);

  const lines = linesFor(job);
  const matchColumnIn = lineSearch(job, (text) => {
    const matcher = program.matcher(text);
    return matcher.find() ? matcher.start() : -1;
  });
  const matchColumns: number[] = [];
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
    matchColumns.push(matchColumnIn(line));
  }
  return { value: formatMatches(job, expression, lines, matchColumns) };
}

function refusal(reason: string): { value: QueryOutput } {
  const error = `This server has no worker thread for grep, so it ${reason}. Use a simpler expression, or ask with search.`;
  return { value: { text: "", error } };
}

/** Compiles an expression for RE2. If that fails, returns the reason, worded to follow "it". */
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

/** An upper bound on how often counts such as `{3}` and `{2,5}` copy any piece of an expression. */
function mostCopies(source: string): number {
  const counts = [...source.matchAll(/(\d+),?\}/g)].map(([, count]) => Math.max(Number(count), 1));
  return Math.min(
    counts.reduce((product, count) => product * count, 1),
    MAX_COPIES,
  );
}
