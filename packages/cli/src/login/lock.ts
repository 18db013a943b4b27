import { setTimeout as sleep } from "node:timers/promises";
import { LoginError, messageOf } from "@toolpipe/proxy/kit";
import lockfile from "proper-lockfile";
import type { LoginFile } from "./saved.js";

/** A holder touches its lock each second. One that hasn't for five has been killed. */
const OPTIONS = { realpath: false, update: 1000, stale: 5000, onCompromised() {} };
/** Longer than a holder waits for its issuer. */
const PATIENCE_SECONDS = 90;

export type Release = () => Promise<void>;

async function take(path: string): Promise<Release | undefined> {
  try {
    const release = await lockfile.lock(path, OPTIONS);
    return () => release().catch(() => {});
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ELOCKED") return undefined;
    throw error;
  }
}

/** Takes one of a login's locks, unless another process has it. */
export async function tryLock(file: LoginFile, name: "tokens" | "browser"): Promise<Release | undefined> {
  const path = `${file.path}.${name}`;
  try {
    file.makeFolder();
    // Two who both find a lock stale would each remove it, the second after the first has taken it. So they take turns.
    const endTurn = await take(`${path}-turn`);
    return endTurn && (await take(path).finally(endTurn));
  } catch (error) {
    throw new LoginError(`the folder for logins can't be written (${messageOf(error)})`);
  }
}

/** Runs what reads a login and then changes it, in one process at a time. */
export async function exclusively<T>(file: LoginFile, work: () => Promise<T>): Promise<T> {
  for (
    const end = performance.now() + PATIENCE_SECONDS * 1000;
    performance.now() < end;
    await sleep(20 + Math.random() * 80)
  ) {
    const release = await tryLock(file, "tokens");
    if (release) return work().finally(release);
  }
  throw new LoginError(`another toolpipe has been renewing the login for ${PATIENCE_SECONDS} seconds`);
}
