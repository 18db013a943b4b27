// Runs the work on a result's text where it keeps no other caller waiting.
import type { RequestContext } from "@toolpipe/core";
import { type JobFailure, type JobLimits, WorkerPool } from "@toolpipe/core/worker";
import { collectGarbageOf } from "../garbage.js";
import type { DiffJob, GrepJob, JqJob, Output } from "./jobs.js";
import type { ReadingJob, Readings } from "./readings.js";
import { canQuery, WORKER_MODULE } from "./worker-module.js";

const queries = new WorkerPool<JqJob | GrepJob | DiffJob, Output>(...WORKER_MODULE);
/** These have workers of their own, so that no tool's result waits for a model's slow query. */
const readings = new WorkerPool<ReadingJob, unknown>(...WORKER_MODULE);

/** A text up to this length is read in less time than a worker takes to start. */
const MAX_INLINE_LENGTH = 200_000;
/** A worker that has had a longer text holds several times its size, until it ends. */
const MAX_KEPT_LENGTH = { reading: 2 ** 22, query: 2 ** 24 };
const MIN_TIMEOUT_MS = 10_000;
const INLINE_DIFF_MS = 500;
const CHARACTERS_PER_MS = 1250;
/** What a worker may take beside jq's own memory. */
const WORKER_BYTES = 2 ** 30;
/** What a character of JSON may take once it is parsed. */
const PARSED_BYTES = 30;

function limitsFor(length: number, { signal, callerKey }: RequestContext): JobLimits {
  const timeoutMs = Math.max(Math.round(length / CHARACTERS_PER_MS / 1000) * 1000, MIN_TIMEOUT_MS);
  return {
    timeoutMs,
    signal,
    caller: callerKey,
    onStart: () => collectGarbageOf(length),
  };
}

/** Runs a model's query on a text of this length. Without `timeoutMs`, a longer text has more time. */
export async function runQuery(
  job: JqJob | GrepJob | DiffJob,
  length: number,
  context: RequestContext,
  timeoutMs: number | undefined,
): Promise<{ value: Output } | JobFailure> {
  const limits: JobLimits = {
    ...limitsFor(length, context),
    ...(timeoutMs !== undefined && { timeoutMs }),
    maxBytes: WORKER_BYTES + (job.kind === "jq" ? job.maxBytes : 0),
    keepsWorker: length <= MAX_KEPT_LENGTH.query,
  };
  if (canQuery || job.kind === "jq") return queries.run(job, limits);
  if (job.kind === "diff") return { value: (await import("./diff.js")).diff(job) };
  return (await import("./linear-grep.js")).linearGrep(job, limits);
}

/** Runs a diff, which gives up by itself in half of a query's time. On the main thread it has only a moment. */
export function runDiff(
  job: Omit<DiffJob, "kind" | "timeoutMs">,
  context: RequestContext,
  timeoutMs: number | undefined,
): Promise<{ value: Output } | JobFailure> {
  const length = job.old.length + job.text.length;
  const own = canQuery ? (timeoutMs ?? limitsFor(length, context).timeoutMs) / 2 : INLINE_DIFF_MS;
  return runQuery({ ...job, kind: "diff", timeoutMs: own }, length, context, timeoutMs);
}

/** Maps, parses or searches a text. That takes time in line with its size, so a short one needs no worker. */
export async function runReading<Kind extends ReadingJob["kind"]>(
  job: ReadingJob & { kind: Kind },
  context: RequestContext,
): Promise<{ value: Readings[Kind] } | JobFailure> {
  const { length } = job.text;
  if (canQuery && length > MAX_INLINE_LENGTH) {
    const limits = {
      ...limitsFor(length, context),
      maxBytes: Math.max(WORKER_BYTES, length * PARSED_BYTES),
      keepsWorker: length <= MAX_KEPT_LENGTH.reading,
    };
    return readings.run(job, limits) as Promise<{ value: Readings[Kind] } | JobFailure>;
  }
  try {
    return { value: (await (await import("./readings.js")).read(job)) as Readings[Kind] };
  } catch (error) {
    return { cause: "fault", failure: `reading it failed (${String(error).slice(0, 200)})` };
  }
}
