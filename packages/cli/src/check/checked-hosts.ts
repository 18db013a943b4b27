import { type HostProfile, hostProfiles } from "@toolpipe/hosts";
import { profileNamed, type TitledProfile } from "../profiles.js";
import { checkHostName } from "../proxy/clients.js";

/**
 * The hosts for which `toolpipe check` reports what would be lost. A profile is what is known about a host.
 */
export interface CheckedHosts {
  /** The host that `--host` or the config names, if any. */
  host?: string;
  /** The profile of `host`. Absent for `generic`, which is not a real host. */
  profile?: TitledProfile;
  /** The profile of that host alone, or else of every known host. */
  profiles: Record<string, TitledProfile>;
  /** The `clientInfo.name` by which a proxy or a server recognises the host. */
  clientName?: string;
}

/** Selects the hosts to check for. `configProfiles` adds hosts, or overrides traits of the built-in ones. */
export async function checkedHostsOf(
  host: string | undefined,
  configProfiles: Record<string, HostProfile> = {},
): Promise<CheckedHosts> {
  await checkHostName(host, configProfiles);
  const all: CheckedHosts["profiles"] = {};
  for (const name of Object.keys({ ...hostProfiles, ...configProfiles })) {
    const named = profileNamed(name, configProfiles[name]);
    if (named) all[name] = named;
  }
  const profile = host === undefined ? undefined : all[host];
  if (!host || !profile) return { host, profiles: all };
  // `clients` has globs for the names that the host's client sends. The first, without its `*`, is such a
  // name.
  const [glob = host] = profile.clients ?? [];
  return { host, profile, profiles: { [host]: profile }, clientName: glob.replaceAll("*", "") };
}
