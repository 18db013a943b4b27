import { MAX_DELAY_MS } from "../basics/async.js";
import { isRecord } from "../json/values.js";
import { fault, type JobFailure, type JobOutcome, OUT_OF_MEMORY } from "./serve.js";
import { isThere, residentBytes, type Thread, threads } from "./threads.js";

const MAX_RUNNING = 4;
const IDLE_MS = 30_000;
const MAX_HEAP_MIB = 768;
/** Node limits only a worker's heap. Its buffers show in the memory of the whole process, so that is watched too. */
const MAX_GROWTH_BYTES = 2 ** 30;
const WATCH_MS = 25;
/** A job may wait this many times its own time limit for its turn. */
const PATIENCE = 3;

export interface JobLimits {
  timeoutMs: number;
  /** Ends the job, which then rejects with the signal's reason. */
  signal: AbortSignal;
}

/** Runs jobs in worker threads that are ended at a limit on time or memory. The workers' module calls `serveJobs`. */
export class WorkerPool<Job, Value> {
  readonly #module: string;
  readonly #base: string;
  readonly #waiting = new Set<() => void>();
  #running = 0;
  /** One worker is kept for a while, since starting one costs more than most jobs. */
  #idle: { worker: PooledWorker<Value>; timer: number } | undefined;

  /** `base` is the caller's `import.meta.url`. A bundle may have none, so the two are joined only when a job needs it. */
  constructor(module: string, base: string) {
    this.#module = module;
    this.#base = base;
  }

  /** Why no job can run here, in words that can follow "as"; `undefined` if jobs can. */
  get obstacle(): string | undefined {
    if (!threads) return "this runtime has no worker threads";
    return isThere(this.#module, this.#base) ? undefined : "its worker's module is not in this bundle";
  }

  async run(job: Job, limits: JobLimits): Promise<{ value: Value } | JobFailure> {
    limits.signal.throwIfAborted();
    const obstacle = this.#idle ? undefined : this.obstacle;
    if (obstacle || !threads) return { cause: "fault", failure: obstacle ?? "" };
    if (!(await this.#turn(limits))) {
      limits.signal.throwIfAborted();
      return { cause: "busy", failure: "too many others are running; try again" };
    }
    try {
      const worker =
        this.#takeIdle() ??
        new PooledWorker<Value>(new threads.Worker(new URL(this.#module, this.#base), WORKER_OPTIONS));
      const outcome = await worker.run(job, limits);
      if (outcome && "value" in outcome) this.#keepIdle(worker);
      else await worker.end();
      if (!outcome) throw limits.signal.reason;
      return outcome;
    } finally {
      const [next] = this.#waiting;
      if (next) next();
      else this.#running--;
    }
  }

  /** Whether the job got one of the places. */
  async #turn({ timeoutMs, signal }: JobLimits): Promise<boolean> {
    if (this.#running < MAX_RUNNING) {
      this.#running++;
      return true;
    }
    return new Promise((resolve) => {
      const settle = (hasPlace: boolean): void => {
        this.#waiting.delete(start);
        clearTimeout(timer);
        signal.removeEventListener("abort", giveUp);
        resolve(hasPlace);
      };
      const [start, giveUp] = [() => settle(true), () => settle(false)];
      const timer = setTimeout(giveUp, Math.min(timeoutMs * PATIENCE, MAX_DELAY_MS));
      signal.addEventListener("abort", giveUp);
      this.#waiting.add(start);
    });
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

const WORKER_OPTIONS = {
  env: {},
  // A worker refuses some of the flags that its process may have.
  execArgv: [],
  // With these, what it writes is not passed on to the process's own streams.
  stdout: true,
  stderr: true,
  resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MIB },
};

class PooledWorker<Value> {
  hasEnded = false;
  readonly #thread: Thread;
  #settle: ((outcome: JobOutcome<Value>) => void) | undefined;

  constructor(thread: Thread) {
    this.#thread = thread;
    thread.on("message", (outcome) => this.#settle?.(outcome as JobOutcome<Value>));
    thread.on("error", (error) => {
      const code = isRecord(error) ? error.code : undefined;
      // The message of a module that can't be loaded has a path in it, which is not for the caller.
      this.#settle?.(code === "ERR_WORKER_OUT_OF_MEMORY" ? OUT_OF_MEMORY : fault(String(code ?? "an error")));
    });
    thread.on("exit", () => {
      this.hasEnded = true;
      this.#settle?.(fault("it has exited"));
    });
    // While a job runs, its timers keep the process alive.
    thread.unref();
  }

  /** `undefined` if the signal has ended the job. */
  run(job: unknown, { timeoutMs, signal }: JobLimits): Promise<JobOutcome<Value> | undefined> {
    return new Promise((resolve) => {
      this.#thread.postMessage(job);
      const settle = (outcome?: JobOutcome<Value>): void => {
        this.#settle = undefined;
        clearInterval(watch);
        signal.removeEventListener("abort", abort);
        resolve(outcome);
      };
      const abort = (): void => settle();
      const [deadline, maxBytes] = [performance.now() + timeoutMs, residentBytes() + MAX_GROWTH_BYTES];
      const watch = setInterval(() => {
        if (residentBytes() > maxBytes) settle(OUT_OF_MEMORY);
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
