import { type ChildProcessByStdio, spawn } from "node:child_process";
import { createRequire } from "node:module";
import type { Readable, Writable } from "node:stream";
import type { CommandTarget } from "../targets.js";
import { environmentOf } from "./environment.js";
import { IS_WINDOWS, stopProcessTree } from "./process-tree.js";
import { unwatch, watch } from "./watchdog.js";

/** A server's process. `stderr` is `null` if the server writes directly to the proxy's terminal. */
export type ServerProcess = ChildProcessByStdio<Writable, Readable, Readable | null>;

/**
 * Starts a server's command with no shell, in its own process group. A watchdog stops the process if this one
 * dies without calling `stopProcess`.
 */
export function startProcess(target: CommandTarget): ServerProcess {
  const { command, args, cwd, stderr } = target;
  // Only Windows needs help to find and run `npx.cmd`.
  const run: typeof spawn = IS_WINDOWS ? createRequire(import.meta.url)("cross-spawn") : spawn;
  // The server gets the proxy's own stderr only if that is a terminal, which is always read. A host may never
  // read its pipe, and a server that wrote to that pipe directly would block.
  const child = run(command, args, {
    cwd,
    env: environmentOf(target),
    stdio: ["pipe", "pipe", stderr === "inherit" && process.stderr.isTTY ? "inherit" : "pipe"],
    detached: !IS_WINDOWS,
    windowsHide: true,
  });
  if (child.pid !== undefined) watch(child.pid);
  return child as ServerProcess;
}

/**
 * Stops a server's process and all of its descendants. It closes stdin, sends SIGTERM up to two seconds
 * later, and then SIGKILL.
 */
export async function stopProcess(child: ServerProcess): Promise<void> {
  const { pid } = child;
  if (pid === undefined) return;
  await stopProcessTree({
    pid,
    isRunning: () => child.exitCode === null && child.signalCode === null,
    closeInput: () => child.stdin.end(),
  });
  unwatch(pid);
}
