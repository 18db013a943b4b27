import { type ChildProcessByStdio, spawn } from "node:child_process";
import { createRequire } from "node:module";
import type { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "../target.js";
import { within } from "../wait.js";

export type ServerProcess = ChildProcessByStdio<Writable, Readable, null>;

const IS_WINDOWS = process.platform === "win32";
/** Together they stay under the two seconds after which SDK clients follow SIGTERM with SIGKILL. */
const GRACE_MS = { listing: 400, stdin: 400, signal: 800 };

/** What is to be killed if this process ends with no time to be gentle. */
const running = new Set<number>();
process.on("exit", () => {
  for (const group of running) signal(group, "SIGKILL");
});

/** Starts a command with no shell, in a process group of its own. */
export function start({ command, args, env, cwd }: Command): ServerProcess {
  // Only Windows needs help to find and run `npx.cmd`.
  const run: typeof spawn = IS_WINDOWS ? createRequire(import.meta.url)("cross-spawn") : spawn;
  const { TOOLPIPE_TOKEN: _, ...inherited } = process.env;
  const child = run(command, args, {
    cwd,
    env: { ...inherited, ...env },
    stdio: ["pipe", "pipe", "inherit"],
    detached: !IS_WINDOWS,
    windowsHide: true,
  });
  if (child.pid !== undefined) running.add(groupOf(child.pid));
  return child;
}

/** Ends a process and all that it started: by closing its input, then by SIGTERM, then by SIGKILL. */
export async function stop(child: ServerProcess): Promise<void> {
  const { pid } = child;
  if (pid === undefined) return;
  const isRunning = (): boolean => child.exitCode === null && child.signalCode === null;
  // A browser, for one, leaves the group. Such processes can be found only while their parent lives.
  const descendants = isRunning() ? await within(GRACE_MS.listing, descendantsOf(pid)) : [];
  const targets = [groupOf(pid), ...(descendants ?? []).flatMap((each) => [each, groupOf(each)])];
  child.stdin.end();
  await until(() => !isRunning(), GRACE_MS.stdin);
  let left = targets.filter((target) => signal(target, "SIGTERM"));
  await until(() => {
    left = left.filter((target) => signal(target, 0));
    return left.length === 0;
  }, GRACE_MS.signal);
  for (const target of left) signal(target, "SIGKILL");
  running.delete(groupOf(pid));
  await until(() => !isRunning(), GRACE_MS.signal);
}

async function descendantsOf(pid: number): Promise<number[]> {
  const { pidtree } = await import("pidtree");
  return pidtree(pid).catch(() => []);
}

function groupOf(pid: number): number {
  return IS_WINDOWS ? pid : -pid;
}

/** Whether there was anything to get the signal. */
function signal(target: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, name);
  } catch {
    return false;
  }
}

async function until(isDone: () => boolean, ms: number): Promise<void> {
  for (const end = performance.now() + ms; !isDone() && performance.now() < end; ) await sleep(10);
}
