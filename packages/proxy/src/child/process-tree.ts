import { setTimeout as sleep } from "node:timers/promises";
import { within } from "../wait.js";

export const IS_WINDOWS = process.platform === "win32";

/** After its input closes, a server has the two seconds that SDK clients give it, to save its state. */
const GRACE_MS = { listing: 400, input: 2000, signal: 800 };

export interface Root {
  pid: number;
  isRunning(): boolean;
  closeInput(): void;
}

/** Ends a process that leads its group, and all that it started: by closing its input, then by SIGTERM, then by SIGKILL. */
export async function endTree({ pid, isRunning, closeInput }: Root): Promise<void> {
  // A browser, for one, leaves the group. Such processes can be found only while their parent lives.
  const descendants = isRunning() ? await within(GRACE_MS.listing, descendantsOf(pid)) : [];
  const targets = [groupOf(pid), ...(descendants ?? []).flatMap((each) => [each, groupOf(each)])];
  closeInput();
  await until(() => !isRunning(), GRACE_MS.input);
  let left = targets.filter((target) => signal(target, "SIGTERM"));
  await until(() => {
    left = left.filter((target) => signal(target, 0));
    return left.length === 0;
  }, GRACE_MS.signal);
  for (const target of left) signal(target, "SIGKILL");
  await until(() => !isRunning(), GRACE_MS.signal);
}

async function descendantsOf(pid: number): Promise<number[]> {
  const { pidtree } = await import("pidtree");
  return pidtree(pid).catch(() => []);
}

export function groupOf(pid: number): number {
  return IS_WINDOWS ? pid : -pid;
}

/** Whether there was anything to get the signal. */
export function signal(target: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, name);
  } catch {
    return false;
  }
}

async function until(isDone: () => boolean, ms: number): Promise<void> {
  for (const end = performance.now() + ms; !isDone() && performance.now() < end; ) await sleep(10);
}
