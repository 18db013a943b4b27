import { WorkerPool } from "@toolpipe/core/worker";
import type { Job, Output } from "./jobs.js";

export const queries = new WorkerPool<Job, Output>("../query/worker.js", import.meta.url);

/** Whether `jq` and `grep` can run. They can't in a bundle, or where there are no threads, and no note offers them there. */
export const canQuery = queries.obstacle === undefined;
