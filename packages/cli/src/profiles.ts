import { type HostProfile, hostProfiles } from "@toolpipe/hosts";

export type TitledProfile = HostProfile & { title: string };

/**
 * Returns a host's built-in profile (what is known about how it treats results), overridden by the `traits`
 * that a config gives for it. Returns `undefined` if there is neither, and for `generic`, which is not a real
 * host.
 */
export function profileNamed(name: string, traits: HostProfile | undefined): TitledProfile | undefined {
  const known = Object.hasOwn(hostProfiles, name) ? hostProfiles[name] : undefined;
  return name !== "generic" && (known || traits) ? { title: name, ...known, ...traits } : undefined;
}
