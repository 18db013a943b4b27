// Each server has a process group of its own, so a signal that kills the proxy's group doesn't reach it. A shell in
// a third group waits on a pipe from the proxy, and when that closes, ends the servers that were last named on it.
import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { fileURLToPath } from "node:url";
import { groupOf, IS_WINDOWS, signal } from "./process-tree.js";

const SCRIPT = 'pids=; while read -r line; do pids=$line; done; [ -z "$pids" ] || exec "$0" "$1" $pids';

const running = new Set<number>();
let pipe: Socket | undefined;

export function watch(pid: number): void {
  if (running.size === 0) process.on("exit", killUnwatched);
  running.add(pid);
  pipe ??= startWatchdog();
  tell();
}

export function unwatch(pid: number): void {
  if (!running.delete(pid)) return;
  tell();
  if (running.size > 0) return;
  process.off("exit", killUnwatched);
  pipe?.end();
  pipe = undefined;
}

function tell(): void {
  pipe?.write(`${[...running].join(" ")}\n`);
}

function startWatchdog(): Socket | undefined {
  if (IS_WINDOWS) return undefined;
  // The path holds from `dist/joined` too, where this module is published.
  const reaper = fileURLToPath(new URL("../child/reaper.js", import.meta.url));
  const shell = spawn("/bin/sh", ["-c", SCRIPT, process.execPath, reaper], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
    cwd: "/",
    env: { ...process.env, NODE_OPTIONS: "", ELECTRON_RUN_AS_NODE: "1" },
  });
  const input = shell.stdin as Socket | undefined;
  const forget = (): void => {
    if (pipe === input) pipe = undefined;
  };
  shell.on("error", forget).on("exit", forget).unref();
  return input?.on("error", forget).unref();
}

/** Where there is no shell, an exit leaves no time to be gentle. */
function killUnwatched(): void {
  if (!pipe) for (const pid of running) signal(groupOf(pid), "SIGKILL");
}
