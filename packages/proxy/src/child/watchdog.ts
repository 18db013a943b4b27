// Stops the servers if the proxy crashes or gets SIGKILL. Each server has its own process group, so a signal
// to the proxy's group doesn't reach it. A shell in yet another group reads lists of process ids from a pipe.
// When the proxy dies the pipe closes, and the shell runs reaper.ts on the last list. On Windows, or with no
// `/bin/sh`, the servers of a killed proxy only see their stdin close.
import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { fileURLToPath } from "node:url";
import { groupOf, IS_WINDOWS, sendSignal } from "./process-tree.js";

const SCRIPT = 'pids=; while read -r line; do pids=$line; done; [ -z "$pids" ] || exec "$0" "$1" $pids';

const running = new Set<number>();
let pipe: Socket | undefined;

export function watch(pid: number): void {
  if (running.size === 0) process.on("exit", killUnwatched);
  running.add(pid);
  pipe ??= startWatchdog();
  sendPids();
}

export function unwatch(pid: number): void {
  if (!running.delete(pid)) return;
  sendPids();
  if (running.size > 0) return;
  process.off("exit", killUnwatched);
  pipe?.end();
  pipe = undefined;
}

function sendPids(): void {
  pipe?.write(`${[...running].join(" ")}\n`);
}

function startWatchdog(): Socket | undefined {
  if (IS_WINDOWS) return undefined;
  // This relative path also works from `dist/joined`, where the bundled module is published. A program that
  // bundles the proxy must leave this package external, or the file is not found.
  const reaper = fileURLToPath(new URL("../child/reaper.js", import.meta.url));
  const shell = spawn("/bin/sh", ["-c", SCRIPT, process.execPath, reaper], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
    cwd: "/",
    // Inside an Electron application, `process.execPath` acts as Node only with `ELECTRON_RUN_AS_NODE`.
    env: { ...process.env, NODE_OPTIONS: "", ELECTRON_RUN_AS_NODE: "1" },
  });
  const input = shell.stdin as Socket | undefined;
  const forget = (): void => {
    if (pipe === input) pipe = undefined;
  };
  shell.on("error", forget).on("exit", forget).unref();
  return input?.on("error", forget).unref();
}

/**
 * Kills the servers when the proxy exits with no watchdog. An `exit` handler can't wait, so it uses SIGKILL.
 */
function killUnwatched(): void {
  if (!pipe) for (const pid of running) sendSignal(groupOf(pid), "SIGKILL");
}
