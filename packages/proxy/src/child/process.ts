import { type ChildProcessByStdio, spawn } from "node:child_process";
import { createRequire } from "node:module";
import type { Readable, Writable } from "node:stream";
import type { Command } from "../targets.js";
import { environmentOf } from "./environment.js";
import { endTree, IS_WINDOWS } from "./process-tree.js";
import { unwatch, watch } from "./watchdog.js";

export type ServerProcess = ChildProcessByStdio<Writable, Readable, Readable | null>;

/** Starts a command with no shell, in a process group of its own. */
export function startProcess(target: Command): ServerProcess {
  const { command, args, cwd, stderr } = target;
  // Only Windows needs help to find and run `npx.cmd`.
  const run: typeof spawn = IS_WINDOWS ? createRequire(import.meta.url)("cross-spawn") : spawn;
  // A terminal is always read. A host may never read its pipe, and a server that wrote to that itself would block.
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

/** Ends a process and all that it started. */
export async function stopProcess(child: ServerProcess): Promise<void> {
  const { pid } = child;
  if (pid === undefined) return;
  await endTree({
    pid,
    isRunning: () => child.exitCode === null && child.signalCode === null,
    closeInput: () => child.stdin.end(),
  });
  unwatch(pid);
}
