// This folder runs the work on a result's whole text: a model's queries (jq, grep and diff), and readings,
// which are toolpipe's own jobs of mapping, parsing and searching. The work runs in worker threads with
// limits on time and memory, so that a runaway query or a huge text can't block other callers or crash the
// server.
import type { RequestContext } from "@toolpipe/core";
import { type JobFailure, type JobLimits, WorkerPool } from "@toolpipe/core/worker";
import { collectGarbageOf } from "../garbage.js";
import type { DiffJob, GrepJob, JqJob, QueryOutput } from "./jobs.js";
import type { ReadingJob, ReadingResults } from "./readings.js";
import { hasWorkers, WORKER_MODULE } from "./worker-module.js";

const queries = new WorkerPool<JqJob | GrepJob | DiffJob, QueryOutput>(...WORKER_MODULE);
/** Readings have their own workers, so that no tool's result waits for a model's slow query. */
const readings = new WorkerPool<ReadingJob, unknown>(...WORKER_MODULE);

/**
 * A text of up to this length is read on the main thread, since that takes less time than starting a worker.
 */
const MAX_INLINE_LENGTH = 200_000;
/**
 * A worker is ended after a text that is longer than this, because it would go on holding several times the
 * text's size.
 */
const MAX_KEPT_LENGTH = { reading: 2 ** 22, query: 2 ** 24 };
const MIN_TIMEOUT_MS = 10_000;
/** How long a diff may block the main thread, where there are no workers. */
const INLINE_DIFF_MS = 500;
/** The default timeout allows one millisecond for this many characters. */
const CHARACTERS_PER_MS = 1250;
/** The memory that a worker may take, not counting jq's own. */
const WORKER_BYTES = 2 ** 30;
/** The bytes of memory that one character of JSON may take once it is parsed. */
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

/**
 * Runs a model's query on a text of `length` characters. Without `timeoutMs`, the time limit grows with the
 * length. Without workers, grep and diff run on the main thread, and jq fails.
 */
export async function runQuery(
  job: JqJob | GrepJob | DiffJob,
  length: number,
  context: RequestContext,
  timeoutMs: number | undefined,
): Promise<{ value: QueryOutput } | JobFailure> {
  const limits: JobLimits = {
    ...limitsFor(length, context),
    ...(timeoutMs !== undefined && { timeoutMs }),
    maxBytes: WORKER_BYTES + (job.kind === "jq" ? job.maxBytes : 0),
    keepsWorker: length <= MAX_KEPT_LENGTH.query,
  };
  // Without workers, the pool returns the failure for jq.
  if (hasWorkers || job.kind === "jq") return queries.run(job, limits);
  if (job.kind === "diff") return { value: (await import("./diff.js")).diff(job) };
  return (await import("./linear-grep.js")).linearGrep(job, limits);
}

/**
 * Runs a diff, which gives up by itself after half of a query's time limit, or after `INLINE_DIFF_MS` on the
 * main thread.
 */
export function runDiff(
  job: Omit<DiffJob, "kind" | "timeoutMs">,
  context: RequestContext,
  timeoutMs: number | undefined,
): Promise<{ value: QueryOutput } | JobFailure> {
  const length = job.old.length + job.text.length;
  const own = hasWorkers ? (timeoutMs ?? limitsFor(length, context).timeoutMs) / 2 : INLINE_DIFF_MS;
  return runQuery({ ...job, kind: "diff", timeoutMs: own }, length, context, timeoutMs);
}

/**
 * Maps, parses or searches a text. That takes time proportional to its size, so a short text needs no worker.
 */
export async function runReading<Kind extends ReadingJob["kind"]>(
  job: ReadingJob & { kind: Kind },
  context: RequestContext,
): Promise<{ value: ReadingResults[Kind] } | JobFailure> {
  const { length } = job.text;
  if (hasWorkers && length > MAX_INLINE_LENGTH) {
    const limits = {
      ...limitsFor(length, context),
      maxBytes: Math.max(WORKER_BYTES, length * PARSED_BYTES),
      keepsWorker: length <= MAX_KEPT_LENGTH.reading,
    };
    return readings.run(job, limits) as Promise<{ value: ReadingResults[Kind] } | JobFailure>;
  }
  try {
    return { value: (await (await import("./readings.js")).read(job)) as ReadingResults[Kind] };
  } catch (error) {
    return { cause: "fault", failure: `reading it failed (${String(error).slice(0, 200)})` };
  }
}
