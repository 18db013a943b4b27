// The module of the worker threads in which queries run.
import { serveJobs } from "@toolpipe/core/worker";
import { grep } from "./grep.js";
import type { Job, Output } from "./jobs.js";

serveJobs<Job, Output>(async (job) => (job.kind === "grep" ? grep(job) : (await import("./jq.js")).jq(job)));
