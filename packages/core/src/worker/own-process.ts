// Deno and Bun can't end a thread that is busy: after `terminate()` an endless query goes on, and takes a core for good.
// So there each worker thread is in a process of its own, which can be killed. That process's main thread stays free to
// pass messages on, to watch the memory, and to notice that its parent has gone. Node starts such a process only
// to learn how much memory one job takes by itself.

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

/** The argument by which a worker's module knows that it is the main module of such a process. */
const FLAG = "--toolpipe-worker";

interface Child extends Pick<Thread, "on" | "unref"> {
  channel?: { unref?(): void };
  send(message: unknown): void;
  kill(signal: "SIGKILL"): void;
}

interface NodeProcess {
  argv: string[];
  env: Record<string, string | undefined>;
  pid: number;
  getBuiltinModule(name: "node:child_process"): {
    fork(path: string, args: string[], options: object): Child;
  };
  getBuiltinModule(name: "node:url"): { fileURLToPath(url: URL): string };
  getBuiltinModule(name: "node:sea"): { isSea?(): boolean } | undefined;
  on(event: "message" | "disconnect", listener: (message: unknown) => void): void;
  send(message: unknown): void;
  kill(pid: number, signal: "SIGKILL"): void;
}

const { process } = globalThis as unknown as { process: NodeProcess };

/** Starts a module's thread in a new process, which stands for that thread. */
export function startInOwnProcess(module: URL): Thread {
  // A single executable would start the whole program again, and not the module.
  if (process.getBuiltinModule("node:sea")?.isSea?.())
    throw new Error("This program can't start a worker's process");
  const { fileURLToPath } = process.getBuiltinModule("node:url");
  const child = process.getBuiltinModule("node:child_process").fork(fileURLToPath(module), [FLAG], {
    // Bun would run the scripts that the `bunfig.toml` of the program's own folder preloads.
    cwd: fileURLToPath(new URL(".", module)),
    // The runtime finds its cache of packages by the environment. A compiled Bun program acts as Bun with this variable.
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

/** If this is the main thread of a process from `startInOwnProcess`, starts its worker thread and relays for that. */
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
