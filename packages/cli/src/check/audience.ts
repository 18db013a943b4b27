import { type HostProfile, hostProfiles } from "@toolpipe/hosts";
import { profileNamed, type TitledProfile } from "../profiles.js";
import { checkHostName } from "../proxy/clients.js";

/** The hosts that a check is for. */
export interface Audience {
  /** The one that was asked for. */
  host?: string;
  /** Its profile, unless it is `generic`, which is a form and no host. */
  profile?: TitledProfile;
  /** That host alone, or else all. */
  profiles: Record<string, TitledProfile>;
  /** The `clientInfo.name` by which a proxy or a server recognises the host. */
  clientName?: string;
}

export async function audienceOf(
  host: string | undefined,
  own: Record<string, HostProfile> = {},
): Promise<Audience> {
  await checkHostName(host, own);
  const all: Audience["profiles"] = {};
  for (const name of Object.keys({ ...hostProfiles, ...own })) {
    const named = profileNamed(name, own[name]);
    if (named) all[name] = named;
  }
  const profile = host === undefined ? undefined : all[host];
  if (!host || !profile) return { host, profiles: all };
  const [glob = host] = profile.clients ?? [];
  return { host, profile, profiles: { [host]: profile }, clientName: glob.replaceAll("*", "") };
}
