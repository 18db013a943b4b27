// `@toolpipe/core/worker`: work on untrusted input, off the main thread and within limits.

export type { JobFailure } from "./outcome.js";
export { WorkerPool } from "./pool.js";
export type { JobLimits } from "./pooled-worker.js";
export { serveJobs } from "./serve.js";
