// `toolpipe check`. This folder finds the faults that would otherwise go unnoticed until a model misses part
// of a result. It either checks a server's listing and results (server.ts), or sends known results through a
// proxy or gateway to see what that loses (through.ts).

import { type Flags, wholeNumber } from "../arguments.js";
import { terminationSignal } from "../signals.js";
import { UsageError } from "../usage-error.js";
import type { CheckReport } from "./report.js";
import { checkServer } from "./server.js";
import { checkThrough } from "./through.js";

/**
 * Prints the report. Returns 0 if it is clean and 1 if it has findings, and throws if the check could not
 * run.
 */
export async function check(flags: Flags): Promise<number> {
  const interrupted = terminationSignal().then(() => Promise.reject(new UsageError("Interrupted")));
  const { isClean, data, text } = await Promise.race([runCheck(flags), interrupted]);
  console.log(flags.json ? JSON.stringify({ clean: isClean, ...data }, null, 2) : text);
  return isClean ? 0 : 1;
}

async function runCheck(flags: Flags): Promise<CheckReport> {
  const timeoutSeconds = wholeNumber(flags, "timeout", [1, 86_400]);
  if (flags.through) {
    if (flags.positionals.length > 0 || flags.tool || flags.args || flags["read-only"]) {
      throw new UsageError("--through takes its whole command in one pair of quotes, and no tools");
    }
    if (flags.config || flags.host || flags.show)
      throw new UsageError("--through sends results of its own, so it takes no --config, --host or --show");
    return checkThrough(flags, timeoutSeconds ?? 10);
  }
  return checkServer(flags, timeoutSeconds ?? 60);
}
