import { type Flags, wholeNumber } from "../arguments.js";
import { signalled } from "../signals.js";
import { UsageError } from "../usage-error.js";
import type { Report } from "./report.js";
import { checkServer } from "./server.js";
import { checkThrough } from "./through.js";

export async function check(flags: Flags): Promise<number> {
  const interrupted = signalled().then(() => Promise.reject(new UsageError("Interrupted")));
  const { isClean, data, text } = await Promise.race([run(flags), interrupted]);
  console.log(flags.json ? JSON.stringify({ clean: isClean, ...data }, null, 2) : text);
  return isClean ? 0 : 1;
}

async function run(flags: Flags): Promise<Report> {
  const timeoutSeconds = wholeNumber(flags, "timeout", [1, 86_400]);
  if (flags.through) {
    if (flags.command.length > 0 || flags.tool || flags.args || flags["read-only"]) {
      throw new UsageError("--through takes its whole command in one pair of quotes, and no tools");
    }
    if (flags.config || flags.host || flags.show)
      throw new UsageError("--through sends results of its own, so it takes no --config, --host or --show");
    return checkThrough(flags, timeoutSeconds ?? 10);
  }
  return checkServer(flags, timeoutSeconds ?? 60);
}
