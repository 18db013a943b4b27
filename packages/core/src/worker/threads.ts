// Starts worker threads and watches the process's memory. Node's modules are loaded with `getBuiltinModule`
// and not imported, so that a bundle for another runtime still builds and loads.

import { isRecord } from "../json/values.js";
import { fault, type JobFailure, OUT_OF_MEMORY } from "./outcome.js";

/**
 * A thread with a full heap can crash the whole process, if it then allocates one large array. So the heap
 * limit is far above a job's memory limit, and the job is stopped before it gets there.
 */
const MAX_HEAP_MIB = 4096;
/** By default V8 lets a busy thread keep 48 MiB for its newest objects, which are mostly garbage. */
const MAX_YOUNG_MIB = 6;
/** How often a running job's time and memory are checked. */
export const WATCH_MS = 25;

/** The message that the pool sends to a worker. */
export interface JobMessage {
  job: unknown;
  maxBytes: number;
}

export interface Thread {
  postMessage(message: unknown): void;
  on(event: "message" | "error" | "exit", listener: (value: unknown) => void): void;
  unref(): void;
  terminate(): Promise<unknown>;
}

/** The part of `node:worker_threads` that is used here. */
interface WorkerThreadsModule {
  Worker: new (module: URL | string, options: object) => Thread;
  parentPort: Pick<Thread, "on" | "postMessage"> | null;
}

interface ThreadingProcessApi {
  getBuiltinModule?(name: "node:worker_threads"): WorkerThreadsModule | undefined;
  memoryUsage: { rss(): number };
}

const { process } = globalThis as { process?: ThreadingProcessApi };

/** `undefined` where the runtime has no worker threads. */
export const threads = process?.getBuiltinModule?.("node:worker_threads");

/** Throws if the runtime has no worker threads, or refuses to start another. */
export function startThread(module: URL | string): Thread {
  return new (threads as WorkerThreadsModule).Worker(module, {
    env: {},
    // A worker refuses some of the flags that its process may have.
    execArgv: [],
    // These keep the worker's output out of the process's own streams.
    stdout: true,
    stderr: true,
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MIB, maxYoungGenerationSizeMb: MAX_YOUNG_MIB },
  });
}

/**
 * Converts a thread's error into the job's failure. Only the code is used, since the message may have a file
 * path that the caller should not see.
 */
export function failureOf(error: unknown): JobFailure {
  const code = isRecord(error) ? error.code : undefined;
  return code === "ERR_WORKER_OUT_OF_MEMORY" ? OUT_OF_MEMORY : fault(String(code ?? "an error"));
}

/**
 * Returns a function that tests whether the process's resident memory has grown by more than `maxGrowth`
 * bytes since this call. Node itself limits only a worker's heap.
 */
export function growthWatch(maxGrowth: number): () => boolean {
  const residentBytes = (): number => process?.memoryUsage.rss() ?? 0;
  const maxBytes = residentBytes() + maxGrowth;
  return () => residentBytes() > maxBytes;
}
