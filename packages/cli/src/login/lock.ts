import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { LoginError, messageOf } from "@toolpipe/proxy/kit";
import lockfile from "proper-lockfile";
import type { LoginFile } from "./saved.js";

/** A holder touches its lock each second. On a busy machine it may not get to, so one whose process is there has longer. */
const STALE_MS = { gone: 5000, there: 30_000 };
/** Longer than a holder waits for its issuer. */
const PATIENCE_SECONDS = 90;

export type Release = () => Promise<void>;

async function take(path: string, stale: number): Promise<Release | undefined> {
  try {
    const release = await lockfile.lock(path, { realpath: false, update: 1000, stale, onCompromised() {} });
    return () => release().catch(() => {});
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ELOCKED") return undefined;
    throw error;
  }
}

/** Notes beside the lock which process has it. */
async function takeAsHolder(path: string): Promise<Release | undefined> {
  const note = `${path}.pid`;
  const release = await take(path, isThere(note) ? STALE_MS.there : STALE_MS.gone);
  if (!release) return undefined;
  try {
    writeFileSync(note, String(process.pid));
  } catch (error) {
    await release();
    throw error;
  }
  return () => {
    rmSync(note, { force: true });
    return release();
  };
}

function isThere(note: string): boolean {
  try {
    const pid = Number(readFileSync(note, "utf8"));
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Takes one of a login's locks, unless another process has it. */
export async function tryLock(file: LoginFile, name: "tokens" | "browser"): Promise<Release | undefined> {
  const path = `${file.path}.${name}`;
  try {
    file.makeFolder();
    // Two who both find a lock stale would each remove it, the second after the first has taken it. So they take turns.
    const endTurn = await take(`${path}-turn`, STALE_MS.gone);
    return endTurn && (await takeAsHolder(path).finally(endTurn));
  } catch (error) {
    throw new LoginError(`the folder for logins can't be written (${messageOf(error)})`);
  }
}

/** Runs what reads a login and then changes it, in one process at a time. It stops waiting once `isNeeded` says no. */
export async function exclusively<T>(
  file: LoginFile,
  work: () => Promise<T>,
  isNeeded = () => true,
): Promise<T | undefined> {
  for (
    const end = performance.now() + PATIENCE_SECONDS * 1000;
    performance.now() < end;
    await sleep(20 + Math.random() * 80)
  ) {
    if (!isNeeded()) return undefined;
    const release = await tryLock(file, "tokens");
    if (release) return work().finally(release);
  }
  throw new LoginError(`another toolpipe has been renewing the login for ${PATIENCE_SECONDS} seconds`);
}
