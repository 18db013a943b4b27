import { setTimeout as sleep } from "node:timers/promises";
import { within } from "../wait.js";

export const IS_WINDOWS = process.platform === "win32";

/**
 * The time allowed for listing a server's descendants, for exiting after its stdin closes, and for exiting
 * after a signal. SDK clients also give a server two seconds after closing stdin, to save its state.
 */
const GRACE_MS = { listing: 400, afterInputClosed: 2000, afterSignal: 800 };

export interface ProcessGroupLeader {
  pid: number;
  isRunning(): boolean;
  closeInput(): void;
}

/**
 * Stops a process that leads its process group, and all of its descendants: first by closing its stdin, then
 * with SIGTERM, then with SIGKILL.
 * https://modelcontextprotocol.io/specification/2025-11-25/basic/lifecycle
 */
export async function stopProcessTree({ pid, isRunning, closeInput }: ProcessGroupLeader): Promise<void> {
  // Some descendants, such as browsers, leave the process group. They can be found only while their parent is
  // alive, so they are listed first.
  const descendants = isRunning() ? await within(GRACE_MS.listing, descendantsOf(pid)) : [];
  const targets = [groupOf(pid), ...(descendants ?? []).flatMap((each) => [each, groupOf(each)])];
  closeInput();
  await until(() => !isRunning(), GRACE_MS.afterInputClosed);
  let left = targets.filter((target) => sendSignal(target, "SIGTERM"));
  await until(() => {
    left = left.filter((target) => sendSignal(target, 0));
    return left.length === 0;
  }, GRACE_MS.afterSignal);
  for (const target of left) sendSignal(target, "SIGKILL");
  await until(() => !isRunning(), GRACE_MS.afterSignal);
}

async function descendantsOf(pid: number): Promise<number[]> {
  const { pidtree } = await import("pidtree");
  return pidtree(pid).catch(() => []);
}

/** Returns the target for `process.kill` that addresses a process's group. Windows has no such groups. */
export function groupOf(pid: number): number {
  return IS_WINDOWS ? pid : -pid;
}

/** Sends a signal, and returns whether any process received it. Signal 0 only tests for that. */
export function sendSignal(target: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, name);
  } catch {
    return false;
  }
}

async function until(isDone: () => boolean, ms: number): Promise<void> {
  for (const end = performance.now() + ms; !isDone() && performance.now() < end; ) await sleep(10);
}
