// What a host's file switches off, in the keys that toolpipe has for a server.
import type { Fields } from "@toolpipe/core/jsonrpc";
import { globMatcher, isRecord, omit } from "@toolpipe/core/kit";
import type { Entry } from "../host-files/servers.js";
import { allowListOf, inEffect, passes, switchesOf } from "../host-files/switches.js";

/** `server` is the entry in toolpipe's form, and `settings` the whole file. */
export function withSwitches(
  server: Fields,
  entry: Entry,
  hosts: string[],
  settings: Fields,
  warn: (line: string) => void,
): Fields {
  const switches = hosts.map((host) => switchesOf(host, [settings], entry));
  if (switches.some(({ isOff }) => isOff)) return { ...server, disabled: true };
  // Claude Code's policies on tools are among the gates.
  const rest = [server.tools].flat().some(isRecord) ? omit(server, "tools") : server;
  const gates = switches.flatMap((each) => each.gates);

  const effects = gates.map(inEffect);
  const denied = effects.flatMap(({ rules }) =>
    rules.filter(({ allows }) => !allows).map(({ glob }) => glob),
  );
  // A list may have globs that were written for toolpipe. Its plain names can be put to the gates one by one.
  const names = allowListOf(entry, hosts)?.names.filter((name) => gates.every((gate) => passes(gate, name)));
  if (names)
    return offering(omit(rest, "tools"), names, names.some((name) => /[*?[{]/.test(name)) ? denied : []);

  for (const { rules } of effects) {
    const isRevived = ({ glob, allows }: (typeof rules)[number], index: number): boolean =>
      allows &&
      rules.slice(0, index).some((earlier) => !earlier.allows && globMatcher(earlier.glob)(sampleOf(glob)));
    if (rules.some(isRevived))
      warn(
        `a rule allows tools of "${entry.name}" that a wider one denies; toolpipe keeps those switched off`,
      );
  }
  const only = effects.find(({ allowsOthers }) => !allowsOthers)?.rules.filter(({ allows }) => allows);
  const allowed = only?.map(({ glob }) => glob);
  return offering(rest, allowed, denied);
}

/** A name that a rule's glob matches. */
const sampleOf = (glob: string): string => glob.replace(/\[\^[^\]]*\]/g, "_");

/** For toolpipe, an empty list of allowed tools filters nothing. */
function offering(server: Fields, allowed: string[] | undefined, denied: string[]): Fields {
  const more = allowed?.length === 0 ? ["*"] : denied;
  const { excludeTools = [] } = server;
  return {
    ...server,
    ...(allowed && { includeTools: allowed }),
    ...(more.length > 0 &&
      Array.isArray(excludeTools) && { excludeTools: [...new Set([...excludeTools, ...more])] }),
  };
}
