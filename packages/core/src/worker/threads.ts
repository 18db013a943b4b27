// Node's modules are asked for, not imported, so that a bundle for another runtime still builds and loads.
import { isRecord } from "../json/values.js";
import { fault, type JobFailure, OUT_OF_MEMORY } from "./outcome.js";

/**
 * A thread whose heap is full can bring down the whole process, if it then asks for one large array. So the heap's limit is
 * far above a job's, and the job is ended for its growth before that.
 */
const MAX_HEAP_MIB = 4096;
/** By default V8 lets a busy thread keep 48 MiB for its newest objects, which are mostly garbage. */
const MAX_YOUNG_MIB = 6;
export const WATCH_MS = 25;

/** What a worker is sent. */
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
interface Threads {
  Worker: new (module: URL | string, options: object) => Thread;
  parentPort: Pick<Thread, "on" | "postMessage"> | null;
}

interface NodeProcess {
  getBuiltinModule?(name: "node:worker_threads"): Threads | undefined;
  memoryUsage: { rss(): number };
}

const { process } = globalThis as { process?: NodeProcess };

/** `undefined` where the runtime has no worker threads. */
export const threads = process?.getBuiltinModule?.("node:worker_threads");

/** Throws if the runtime has no threads, or refuses another. */
export function startThread(module: URL | string): Thread {
  return new (threads as Threads).Worker(module, {
    env: {},
    // A worker refuses some of the flags that its process may have.
    execArgv: [],
    // With these, what it writes is not passed on to the process's own streams.
    stdout: true,
    stderr: true,
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MIB, maxYoungGenerationSizeMb: MAX_YOUNG_MIB },
  });
}

/** What a thread's error means for its job. Its message may have a module's path in it, which is not for the caller. */
export function failureOf(error: unknown): JobFailure {
  const code = isRecord(error) ? error.code : undefined;
  return code === "ERR_WORKER_OUT_OF_MEMORY" ? OUT_OF_MEMORY : fault(String(code ?? "an error"));
}

/** Gives a function that tells whether this process has grown, from now, by more than this. Node itself limits only a worker's heap. */
export function growthWatch(maxGrowth: number): () => boolean {
  const residentBytes = (): number => process?.memoryUsage.rss() ?? 0;
  const maxBytes = residentBytes() + maxGrowth;
  return () => residentBytes() > maxBytes;
}
