import { fault, type JobFailure, type JobOutcome, OUT_OF_MEMORY } from "./outcome.js";
import { startInOwnProcess } from "./own-process.js";
import { failureOf, growthWatch, startThread, type Thread, WATCH_MS } from "./threads.js";

export interface JobLimits {
  /** Counted from when the job starts, and not while it waits for its turn. */
  timeoutMs: number;
  /** Ends the job, which then rejects with the signal's reason. */
  signal: AbortSignal;
  /** Whose job it is, such as a context's `callerKey`. Workers are shared fairly between callers. */
  caller?: unknown;
  /** The most memory that the job may take. 1 GiB. */
  maxBytes?: number;
  /** `false` for a job that leaves much memory behind, which only the end of its worker gives back. */
  keepsWorker?: boolean;
  /** Is called when the job's time starts, just before the job is sent to its worker. */
  onStart?(): void;
}

const MAX_BYTES = 2 ** 30;

/** The whole process has grown by more than the job may use. That may be the work of other jobs, or of the main thread. */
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
    // While a job runs, its timers keep the process alive.
    this.#thread.unref();
  }

  /** `undefined` if the signal has ended the job. */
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
      // A process of its own watches its memory itself.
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
