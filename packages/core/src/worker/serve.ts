import { fault, OUT_OF_MEMORY } from "./outcome.js";
import { relayIfOwnProcess } from "./own-process.js";
import { type JobMessage, threads } from "./threads.js";

/** In a worker's module: answers each job of its pool. A throw ends the worker, so its state never has to be trusted after one. */
export function serveJobs<Job, Value>(run: (job: Job) => Value | Promise<Value>): void {
  // Libraries print warnings that quote their input, and a server's stdout may be its connection.
  for (const method of ["debug", "error", "info", "log", "warn"] as const) console[method] = () => {};
  relayIfOwnProcess();
  const port = threads?.parentPort;
  port?.on("message", async (message) => {
    try {
      port.postMessage({ value: await run((message as JobMessage).job as Job) });
    } catch (error) {
      // A RangeError is a string, a buffer or a stack that has outgrown its limit. WebAssembly aborts when its memory ends.
      const isOutOfMemory = error instanceof RangeError || error instanceof WebAssembly.RuntimeError;
      port.postMessage(isOutOfMemory ? OUT_OF_MEMORY : fault(String(error)));
    }
  });
}
