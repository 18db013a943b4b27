// The entry module of the worker threads, which run queries (jq, grep and diff) and map, parse or search long
// texts.
import { serveJobs } from "@toolpipe/core/worker";
import type { DiffJob, GrepJob, JqJob } from "./jobs.js";
import type { ReadingJob } from "./readings.js";

serveJobs<JqJob | GrepJob | DiffJob | ReadingJob, unknown>(async (job) => {
  if (job.kind === "diff") return (await import("./diff.js")).diff(job);
  if (job.kind === "grep") return (await import("./grep.js")).grep(job);
  if (job.kind === "jq") return (await import("./jq.js")).jq(job);
  return (await import("./readings.js")).read(job);
});
