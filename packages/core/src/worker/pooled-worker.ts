import { fault, type JobFailure, type JobOutcome, OUT_OF_MEMORY } from "./outcome.js";
import { startInOwnProcess } from "./own-process.js";
import { failureOf, growthWatch, startThread, type Thread, WATCH_MS } from "./threads.js";

export interface JobLimits {
  /**
   * The job's time limit, in milliseconds. It counts from the job's start, and not while the job waits for a
   * worker.
   */
  timeoutMs: number;
  /** Aborts the job, which then rejects with the signal's reason. */
  signal: AbortSignal;
  /** Identifies whose job it is, such as `context.callerKey`. Workers are shared fairly between callers. */
  caller?: unknown;
  /** The most memory that the job may use, in bytes. 1 GiB by default. */
  maxBytes?: number;
  /**
   * `false` ends the worker after the job, which frees all memory that the job has left behind. `true` by
   * default.
   */
  keepsWorker?: boolean;
  /** Called when the job's time starts, just before the job is sent to its worker. */
  onStart?(): void;
}

const MAX_BYTES = 2 ** 30;

/**
 * The outcome when the whole process has grown by more than the job may use. Other jobs or the main thread
 * may be the cause, so the pool recognises this object and runs the job again.
 */
export const PROCESS_OUTGROWN: JobFailure = { ...OUT_OF_MEMORY };

/** A worker thread, in this process or in one of its own, that runs one job at a time. */
export class PooledWorker<Value> {
  hasEnded = false;
  readonly #thread: Thread;
  readonly #hasOwnProcess: boolean;
  #settle: ((outcome: JobOutcome<Value>) => void) | undefined;

  /** Throws if the runtime refuses the thread or the process. */
  constructor(module: URL, hasOwnProcess: boolean) {
    this.#hasOwnProcess = hasOwnProcess;
    this.#thread = hasOwnProcess ? startInOwnProcess(module) : startThread(module);
    this.#thread.on("message", (outcome) => this.#settle?.(outcome as JobOutcome<Value>));
    this.#thread.on("error", (error) => this.#settle?.(failureOf(error)));
    this.#thread.on("exit", () => {
      this.hasEnded = true;
      this.#settle?.(fault("it has exited"));
    });
    // An idle worker must not keep the process alive. While a job runs, its timer does.
    this.#thread.unref();
  }

  /**
   * Runs one job, and polls its limits on time and memory. Resolves with `undefined` if the signal aborts it.
   */
  run(job: unknown, limits: JobLimits): Promise<JobOutcome<Value> | undefined> {
    const { timeoutMs, signal, maxBytes = MAX_BYTES } = limits;
    return new Promise((resolve) => {
      if (signal.aborted) return resolve(undefined);
      limits.onStart?.();
      try {
        this.#thread.postMessage({ job, maxBytes });
      } catch (error) {
        return resolve(failureOf(error));
      }
      const settle = (outcome?: JobOutcome<Value>): void => {
        this.#settle = undefined;
        clearInterval(watch);
        signal.removeEventListener("abort", abort);
        resolve(outcome);
      };
      const abort = (): void => settle();
      const deadline = performance.now() + timeoutMs;
      // A worker in its own process watches its memory there.
      const hasOutgrown = this.#hasOwnProcess ? undefined : growthWatch(maxBytes);
      const watch = setInterval(() => {
        if (hasOutgrown?.()) settle(PROCESS_OUTGROWN);
        else if (performance.now() > deadline)
          settle({ cause: "time", failure: `it ran past the time limit of ${timeoutMs / 1000} s` });
      }, WATCH_MS);
      signal.addEventListener("abort", abort);
      this.#settle = settle;
    });
  }

  async end(): Promise<void> {
    await this.#thread.terminate();
  }
}
