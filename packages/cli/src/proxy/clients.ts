import { hostOf, hostProfiles } from "@toolpipe/hosts";
import { logToStderr, printable } from "@toolpipe/proxy/kit";
import { CHECKER_NAME } from "../check/proxy-mark.js";
import type { LoggedCall } from "../record/format.js";
import { callerInWords } from "../record/words.js";
import { UsageError } from "../usage-error.js";
import { hasDefaultStages, type Settings } from "./settings.js";

/** Over HTTP anyone may call under any name, and the log is not theirs to fill. */
const MAX_CLIENTS = 100;

export async function checkHostName(host: string | undefined, profiles: Settings["profiles"]): Promise<void> {
  const hosts = Object.keys({ ...hostProfiles, generic: {}, ...profiles });
  if (host === undefined || hosts.includes(host)) return;
  const { didYouMean } = await import("../nearest.js");
  throw new UsageError(`--host: there is no host "${host}"; ${didYouMean(host, hosts)}`);
}

/** Makes a function that tells which host a client is, and whose form its results get. */
export function profileFinder(
  settings: Settings,
): (client: string | undefined) => Pick<LoggedCall, "host" | "profile"> {
  const adapts = hasDefaultStages(settings);
  // A proxy meets one client as a rule, and recognising it costs more than the rest of a call's record.
  let latest: { client?: string; host?: string } = {};
  return (client) => {
    if (client !== latest.client) latest = { client, host: hostOf(client, settings.profiles) };
    return { host: latest.host, profile: adapts ? (settings.host ?? latest.host) : undefined };
  };
}

/** Makes a function that says once what to do about a client with no profile and, if verbose, which another has. */
export function tellOfClients(settings: Settings): (clientInfo: { name: string }) => void {
  const profileOf = profileFinder(settings);
  const met = new Set([CHECKER_NAME]);
  return (info) => {
    const name = info.name.slice(0, 200);
    if (met.size > MAX_CLIENTS || met.has(name)) return;
    met.add(name);
    const found = profileOf(info.name);
    if (hasDefaultStages(settings) && !found.profile)
      logToStderr(
        `The client "${printable(name)}" has no profile, so its results are only repaired. If a model reads them, give --host generic, or measure the host with toolpipe probe.`,
      );
    else if (settings.verbose)
      logToStderr(printable(`serving ${callerInWords({ caller: { client: name }, ...found })}`, 500));
  };
}
