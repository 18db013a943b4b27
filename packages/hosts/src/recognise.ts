// Recognises a host by the `clientInfo.name` that it sends, and finds its profile.

import { globMatcher } from "@toolpipe/core/kit";
import type { HostProfile } from "./profile.js";
import { GENERIC, hostProfiles } from "./profiles.js";

/**
 * All profiles by name, with the user's traits overriding the built-in ones. The user's profiles come first
 * in the map, so that they win when several match a client.
 */
export function profilesWith(profiles: Record<string, HostProfile>): Map<string, HostProfile> {
  const ours: Record<string, HostProfile> = { ...hostProfiles, generic: GENERIC };
  return new Map(
    Object.keys({ ...profiles, ...ours }).map((name) => [name, { ...ours[name], ...profiles[name] }]),
  );
}

/**
 * The name of the profile that `forHost()` uses for a client with this `clientInfo.name`, or `undefined` if
 * none matches. `profiles` is as in the options of `forHost`.
 *
 * @example
 * hostOf("codex-mcp-client"); // "codex-cli"
 */
export function hostOf(
  clientName: string | undefined,
  profiles: Record<string, HostProfile> = {},
): string | undefined {
  return recogniser(profilesWith(profiles))(clientName);
}

/**
 * Makes a function that returns the name of the first profile whose `clients` globs match a client's name.
 */
export function recogniser(profiles: Map<string, HostProfile>): (clientName: unknown) => string | undefined {
  const rows = [...profiles].map(([name, { clients = [name] }]) => ({
    name,
    matches: globMatcher(clients.map((glob) => glob.toLowerCase())),
  }));
  return (clientName) => rows.find(({ matches }) => matches(String(clientName).toLowerCase()))?.name;
}
