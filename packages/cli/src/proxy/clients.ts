// Works out which host a client is, and so which profile (what is known about a host) its results are adapted
// to.

import { hostOf, hostProfiles } from "@toolpipe/hosts";
import { logToStderr, printable } from "@toolpipe/proxy/kit";
import { CHECKER_NAME } from "../check/proxy-mark.js";
import type { LoggedCall } from "../record/format.js";
import { callerInWords } from "../record/words.js";
import { UsageError } from "../usage-error.js";
import { hasDefaultStages, type ProxyCommandSettings } from "./settings.js";

/**
 * The most client names to log. Over HTTP anyone can call under any name, and could otherwise flood the log.
 */
const MAX_CLIENTS = 100;

/** Throws unless `host` is absent, a built-in host, `generic` or one of the config's `profiles`. */
export async function checkHostName(
  host: string | undefined,
  profiles: ProxyCommandSettings["profiles"],
): Promise<void> {
  const hosts = Object.keys({ ...hostProfiles, generic: {}, ...profiles });
  if (host === undefined || hosts.includes(host)) return;
  const { didYouMean } = await import("../nearest.js");
  throw new UsageError(`--host: there is no host "${host}"; ${didYouMean(host, hosts)}`);
}

/**
 * Returns a function that maps a client's name to the host that it is recognised as, and to the profile that
 * is applied. The two differ with `--host`. No profile is applied if `--use none` has removed the default
 * stages, which are those that adapt results to a host.
 */
export function profileFinder(
  settings: ProxyCommandSettings,
): (client: string | undefined) => Pick<LoggedCall, "host" | "profile"> {
  const adapts = hasDefaultStages(settings);
  // The last lookup is cached: a proxy usually has one client, and recognising it costs more than the rest of
  // logging a call.
  let latest: { client?: string; host?: string } = {};
  return (client) => {
    if (client !== latest.client) latest = { client, host: hostOf(client, settings.profiles) };
    return { host: latest.host, profile: adapts ? (settings.host ?? latest.host) : undefined };
  };
}

/**
 * Returns a function that logs once for each client. If the default stages run and have no profile for the
 * client, it logs advice. Otherwise, with `--verbose`, it logs the client's profile.
 */
export function clientLogger(settings: ProxyCommandSettings): (clientInfo: { name: string }) => void {
  const profileOf = profileFinder(settings);
  // `toolpipe check` is not a host and needs no profile, so nothing is logged for it.
  const seen = new Set([CHECKER_NAME]);
  return (info) => {
    const name = info.name.slice(0, 200);
    if (seen.size > MAX_CLIENTS || seen.has(name)) return;
    seen.add(name);
    const found = profileOf(info.name);
    if (hasDefaultStages(settings) && !found.profile)
      logToStderr(
        `The client "${printable(name)}" has no profile, so its results are only repaired. If a model reads them, give --host generic, or measure the host with toolpipe probe.`,
      );
    else if (settings.verbose)
      logToStderr(printable(`serving ${callerInWords({ caller: { client: name }, ...found })}`, 500));
  };
}
