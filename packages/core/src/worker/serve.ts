import { fault, OUT_OF_MEMORY } from "./outcome.js";
import { relayIfOwnProcess } from "./own-process.js";
import { type JobMessage, threads } from "./threads.js";

/**
 * Call this in a worker's module. It handles each job from the `WorkerPool` with `run`, and silences the
 * console. If `run` throws, the pool ends the worker, so that no later job meets its broken state.
 */
export function serveJobs<Job, Value>(run: (job: Job) => Value | Promise<Value>): void {
  // Libraries print warnings that quote their input, and a server's stdout may be its MCP connection.
  for (const method of ["debug", "error", "info", "log", "warn"] as const) console[method] = () => {};
  relayIfOwnProcess();
  const port = threads?.parentPort;
  port?.on("message", async (message) => {
    try {
      port.postMessage({ value: await run((message as JobMessage).job as Job) });
    } catch (error) {
      // A RangeError means that a string, a buffer or the stack has outgrown its limit. WebAssembly aborts
      // when it runs out of memory.
      const isOutOfMemory = error instanceof RangeError || error instanceof WebAssembly.RuntimeError;
      port.postMessage(isOutOfMemory ? OUT_OF_MEMORY : fault(String(error)));
    }
  });
}
