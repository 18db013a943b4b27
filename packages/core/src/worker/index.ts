// `@toolpipe/core/worker`: work on untrusted input, off the main thread and within limits.

export { type JobLimits, WorkerPool } from "./pool.js";
export { type JobFailure, serveJobs } from "./serve.js";
