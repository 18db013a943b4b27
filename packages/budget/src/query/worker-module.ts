import { workerObstacle } from "@toolpipe/core/internal";

/** The path leads there from every folder directly in `dist`, wherever the build has put this code. */
export const WORKER_MODULE = ["../query/worker.js", import.meta.url] as const;

/** Whether queries can run in worker threads. They can't in a bundle or on Cloudflare Workers, and nothing offers `jq` there. */
export const canQuery = workerObstacle(...WORKER_MODULE) === undefined;

/** What a model is told of a text that is too much for a map or for jq. */
export const OTHER_QUERIES = `${canQuery ? "grep, " : ""}search, lines and offset still work`;
