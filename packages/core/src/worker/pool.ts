import { needsOwnProcess, whyNoWorkers } from "./availability.js";
import { FairSemaphore } from "./fair-semaphore.js";
import { type JobFailure, type JobOutcome, OUT_OF_MEMORY } from "./outcome.js";
import { type JobLimits, PooledWorker, PROCESS_OUTGROWN } from "./pooled-worker.js";
import { failureOf } from "./threads.js";

/** How long an idle worker is kept. */
const IDLE_MS = 30_000;
/** A job may wait for a free slot for this many times its own time limit. */
const MAX_WAIT_FACTOR = 3;

/** Limits the second runs across all pools, since each of those jobs has already filled the memory once. */
const secondRuns = new FairSemaphore(1, 2);

/**
 * Runs jobs in worker threads, which are terminated at a limit on time or memory. The workers' module calls
 * `serveJobs`. Four jobs run at once, or up to eight for callers who have no job running. A worker has no
 * environment variables, and its output is discarded.
 *
 * A thread's buffers show only in the memory of the whole process. If that grows by more than a job's limit,
 * the job is stopped and run again in its own process, where no other memory can be counted against it. So a
 * job must be safe to run twice.
 */
export class WorkerPool<Job, Value> {
  readonly #module: string;
  readonly #base: string;
  readonly #slots = new FairSemaphore(4, 8);
  /** One idle worker is kept for a while, since starting a worker costs more than most jobs. */
  #idle: { worker: PooledWorker<Value>; timer: number } | undefined;

  /**
   * `module` is the path of the workers' module, relative to `base`, which is the caller's `import.meta.url`.
   * A bundle may have no such URL, so the two are resolved only when a job needs them.
   */
  constructor(module: string, base: string) {
    this.#module = module;
    this.#base = base;
  }

  /**
   * Why no job can run here, as in a bundle, as a clause that can follow "because"; `undefined` if jobs can
   * run.
   */
  get obstacle(): string | undefined {
    return whyNoWorkers(this.#module, this.#base);
  }

  /**
   * Runs a job, and returns its value or why it failed. The job waits for a free worker for up to three times
   * `timeoutMs`. Rejects with the signal's reason if that aborts.
   */
  async run(job: Job, limits: JobLimits): Promise<{ value: Value } | JobFailure> {
    const obstacle = this.#idle ? undefined : this.obstacle;
    limits.signal.throwIfAborted();
    if (obstacle) return { cause: "fault", failure: obstacle };
    return withSlot(this.#slots, limits, async () => {
      const first = await this.#runOn(this.#takeIdle() ?? this.#start(needsOwnProcess()), job, limits);
      // The whole process has grown too much, which may not be this job's doing. It is run again in its own
      // process.
      if (first !== PROCESS_OUTGROWN) return first;
      return withSlot(secondRuns, limits, async () => {
        const second = await this.#runOn(this.#start(true), job, { ...limits, keepsWorker: false });
        // If the second run fails with a fault, as where no process can be started, the first run's verdict
        // stands.
        return "cause" in second && second.cause === "fault" ? OUT_OF_MEMORY : second;
      });
    });
  }

  async #runOn(
    worker: PooledWorker<Value> | JobFailure,
    job: Job,
    limits: JobLimits,
  ): Promise<JobOutcome<Value>> {
    if (!(worker instanceof PooledWorker)) return worker;
    const outcome = await worker.run(job, limits);
    if (outcome && "value" in outcome && limits.keepsWorker !== false) this.#keepIdle(worker);
    else await worker.end();
    if (!outcome) throw limits.signal.reason;
    return outcome;
  }

  #start(hasOwnProcess: boolean): PooledWorker<Value> | JobFailure {
    try {
      return new PooledWorker<Value>(new URL(this.#module, this.#base), hasOwnProcess);
    } catch (error) {
      return failureOf(error);
    }
  }

  #takeIdle(): PooledWorker<Value> | undefined {
    const { worker, timer } = this.#idle ?? {};
    clearTimeout(timer);
    this.#idle = undefined;
    return worker?.hasEnded ? undefined : worker;
  }

  #keepIdle(worker: PooledWorker<Value>): void {
    void this.#takeIdle()?.end();
    const timer = setTimeout(() => this.#takeIdle()?.end(), IDLE_MS);
    (timer as { unref?(): void }).unref?.();
    this.#idle = { worker, timer };
  }
}

async function withSlot<Value>(
  slots: FairSemaphore,
  { caller, timeoutMs, signal }: JobLimits,
  run: () => Promise<JobOutcome<Value>>,
): Promise<JobOutcome<Value>> {
  signal.throwIfAborted();
  if (!(await slots.take(caller, timeoutMs * MAX_WAIT_FACTOR, signal))) {
    signal.throwIfAborted();
    return { cause: "busy", failure: "too many others are running; try again" };
  }
  try {
    return await run();
  } finally {
    slots.release(caller);
  }
}
