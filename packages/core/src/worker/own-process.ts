// Runs a worker thread in a child process, which can be killed. Deno and Bun need that, because they can't
// stop a busy thread: after `terminate()`, an endless query keeps using a core. The child's main thread stays
// free to relay messages, watch the memory, and notice if its parent has gone. Node uses such a process only
// to measure how much memory one job takes by itself.

import { OUT_OF_MEMORY } from "./outcome.js";
import {
  failureOf,
  growthWatch,
  type JobMessage,
  startThread,
  type Thread,
  threads,
  WATCH_MS,
} from "./threads.js";

/** The command-line argument that tells a worker's module that it is the main module of such a process. */
const FLAG = "--toolpipe-worker";

interface WorkerChildProcess extends Pick<Thread, "on" | "unref"> {
  channel?: { unref?(): void };
  send(message: unknown): void;
  kill(signal: "SIGKILL"): void;
}

interface ForkingProcessApi {
  argv: string[];
  env: Record<string, string | undefined>;
  pid: number;
  getBuiltinModule(name: "node:child_process"): {
    fork(path: string, args: string[], options: object): WorkerChildProcess;
  };
  getBuiltinModule(name: "node:url"): { fileURLToPath(url: URL): string };
  getBuiltinModule(name: "node:sea"): { isSea?(): boolean } | undefined;
  on(event: "message" | "disconnect", listener: (message: unknown) => void): void;
  send(message: unknown): void;
  kill(pid: number, signal: "SIGKILL"): void;
}

const { process } = globalThis as unknown as { process: ForkingProcessApi };

/** Starts a module's worker thread in a new process, and returns a `Thread` that controls the process. */
export function startInOwnProcess(module: URL): Thread {
  // A Node single executable application would start the whole program again, and not the module.
  if (process.getBuiltinModule("node:sea")?.isSea?.())
    throw new Error("This program can't start a worker's process");
  const { fileURLToPath } = process.getBuiltinModule("node:url");
  const child = process.getBuiltinModule("node:child_process").fork(fileURLToPath(module), [FLAG], {
    // In the program's own folder, Bun would run the scripts that its `bunfig.toml` preloads.
    cwd: fileURLToPath(new URL(".", module)),
    // The runtime needs the environment to find its package cache. `BUN_BE_BUN` makes a compiled Bun program
    // act as plain Bun.
    env: { ...process.env, BUN_BE_BUN: "1" },
    execArgv: [],
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  return {
    postMessage: (job) => child.send(job),
    on: (event, listener) => child.on(event, listener),
    unref() {
      child.unref();
      child.channel?.unref?.();
    },
    terminate: async () => child.kill("SIGKILL"),
  };
}

/**
 * On the main thread of a process from `startInOwnProcess`, starts the worker thread and relays messages
 * between it and the parent. Elsewhere it does nothing.
 */
export function relayIfOwnProcess(): void {
  if (!threads || threads.parentPort || process.argv[2] !== FLAG) return;
  const thread = startThread(process.argv[1] as string);
  let watch: number | undefined;
  const answer = (outcome: unknown): void => {
    clearInterval(watch);
    process.send(outcome);
  };
  process.on("message", (message) => {
    const hasOutgrown = growthWatch((message as JobMessage).maxBytes);
    watch = setInterval(() => hasOutgrown() && answer(OUT_OF_MEMORY), WATCH_MS);
    thread.postMessage(message);
  });
  thread.on("message", answer);
  thread.on("error", (error) => answer(failureOf(error)));
  // An ordinary exit might wait for the busy thread.
  const end = (): void => process.kill(process.pid, "SIGKILL");
  thread.on("exit", end);
  process.on("disconnect", end);
}
