// `@toolpipe/core/worker`: runs work on untrusted input in worker threads, with limits on time and memory. A
// model's endless query or a hostile document then can't block or crash the process that serves other calls.

export type { JobFailure } from "./outcome.js";
export { WorkerPool } from "./pool.js";
export type { JobLimits } from "./pooled-worker.js";
export { serveJobs } from "./serve.js";
