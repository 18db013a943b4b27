import { whyNoWorkers } from "@toolpipe/core/internal";

/**
 * The workers' entry module, as a relative path and its base URL. The path resolves from every folder
 * directly in `dist`, so it works wherever the build has put this code.
 */
export const WORKER_MODULE = ["../query/worker.js", import.meta.url] as const;

/**
 * Whether queries can run in worker threads. They can't in a bundle or on Cloudflare Workers, and there no
 * note or tool definition offers `jq`.
 */
export const hasWorkers = whyNoWorkers(...WORKER_MODULE) === undefined;

/** Tells the model which queries still work on a text that is too large to map or to give to jq. */
export const OTHER_QUERIES = `${hasWorkers ? "grep, " : ""}search, lines and offset still work`;
