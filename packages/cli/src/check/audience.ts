import { type HostProfile, hostProfiles } from "@toolpipe/hosts";
import { checkHostName } from "../proxy/clients.js";

/** The hosts that a check is for. */
export interface Audience {
  /** The one that was asked for. */
  host?: string;
  /** Its profile, unless it is `generic`, which is a form and no host. */
  profile?: HostProfile & { title: string };
  /** That host alone, or else all. */
  profiles: Record<string, HostProfile & { title: string }>;
  /** The `clientInfo.name` by which a proxy or a server recognises the host. */
  clientName?: string;
}

export async function audienceOf(
  host: string | undefined,
  own: Record<string, HostProfile> = {},
): Promise<Audience> {
  await checkHostName(host, own);
  const names = Object.keys({ ...hostProfiles, ...own }).filter((name) => name !== "generic");
  const all = Object.fromEntries(
    names.map((name) => [name, { title: name, ...hostProfiles[name], ...own[name] }]),
  );
  const profile = host === undefined ? undefined : all[host];
  if (!host || !profile) return { host, profiles: all };
  const [glob = host] = profile.clients ?? [];
  return { host, profile, profiles: { [host]: profile }, clientName: glob.replaceAll("*", "") };
}
