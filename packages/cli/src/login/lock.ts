// File locks for a saved login, which all of the user's proxies share. The "tokens" lock guards changes to
// the file, and the "browser" lock lets only one process open a login page.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { LoginError, messageOf } from "@toolpipe/proxy/kit";
import lockfile from "proper-lockfile";
import type { LoginFile } from "./saved.js";

/**
 * How long a lock may go untouched before it is taken over. Its holder touches it each second, but may be
 * late on a busy machine, so a holder whose process is still running gets longer.
 */
const STALE_MS = { holderGone: 5000, holderRunning: 30_000 };
/** How long to wait for a lock. It is longer than a holder waits for the authorisation server. */
const LOCK_WAIT_SECONDS = 90;

export type ReleaseLock = () => Promise<void>;

async function take(path: string, stale: number): Promise<ReleaseLock | undefined> {
  try {
    const release = await lockfile.lock(path, { realpath: false, update: 1000, stale, onCompromised() {} });
    return () => release().catch(() => {});
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ELOCKED") return undefined;
    throw error;
  }
}

/**
 * Takes the lock, and writes this process's id beside it, so that others can tell whether the holder is
 * running.
 */
async function takeAsHolder(path: string): Promise<ReleaseLock | undefined> {
  const pidFile = `${path}.pid`;
  const release = await take(path, isHolderRunning(pidFile) ? STALE_MS.holderRunning : STALE_MS.holderGone);
  if (!release) return undefined;
  try {
    writeFileSync(pidFile, String(process.pid));
  } catch (error) {
    await release();
    throw error;
  }
  return () => {
    rmSync(pidFile, { force: true });
    return release();
  };
}

function isHolderRunning(pidFile: string): boolean {
  try {
    const pid = Number(readFileSync(pidFile, "utf8"));
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Takes one of a login's locks. Returns `undefined` if another process has it. */
export async function tryLock(file: LoginFile, name: "tokens" | "browser"): Promise<ReleaseLock | undefined> {
  const path = `${file.path}.${name}`;
  try {
    file.makeFolder();
    // Two processes that both find a lock stale would each remove it, the second after the first has taken
    // it. So a second, short lock makes them take turns.
    const endTurn = await take(`${path}-turn`, STALE_MS.holderGone);
    return endTurn && (await takeAsHolder(path).finally(endTurn));
  } catch (error) {
    throw new LoginError(`the folder for logins can't be written (${messageOf(error)})`);
  }
}

/**
 * Runs `work` while holding the "tokens" lock. It stops waiting for the lock, and returns `undefined`, once
 * `isNeeded` returns false.
 */
export async function withTokensLock<T>(
  file: LoginFile,
  work: () => Promise<T>,
  isNeeded = () => true,
): Promise<T | undefined> {
  for (
    const end = performance.now() + LOCK_WAIT_SECONDS * 1000;
    performance.now() < end;
    await sleep(20 + Math.random() * 80)
  ) {
    if (!isNeeded()) return undefined;
    const release = await tryLock(file, "tokens");
    if (release) return work().finally(release);
  }
  throw new LoginError(`another toolpipe has been renewing the login for ${LOCK_WAIT_SECONDS} seconds`);
}
