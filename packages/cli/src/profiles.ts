import { type HostProfile, hostProfiles } from "@toolpipe/hosts";

export type TitledProfile = HostProfile & { title: string };

/** A host's profile with a config's traits laid over it; `undefined` for an unknown name, and for `generic`, which is no host. */
export function profileNamed(name: string, traits: HostProfile | undefined): TitledProfile | undefined {
  const known = Object.hasOwn(hostProfiles, name) ? hostProfiles[name] : undefined;
  return name !== "generic" && (known || traits) ? { title: name, ...known, ...traits } : undefined;
}
