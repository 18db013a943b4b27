// Translates a host's rules that disable a server or its tools into toolpipe's `disabled`, `includeTools` and
// `excludeTools`. What a host's file switches off then stays off when that file is passed to `--config`.
import type { Fields } from "@toolpipe/core/jsonrpc";
import { globMatcher, isRecord, omit } from "@toolpipe/core/kit";
import { allowListOf, allowsTool, effectiveRules, restrictionsOf } from "../host-files/restrictions.js";
import type { HostServerEntry } from "../host-files/servers.js";

/**
 * Returns `server` with the hosts' restrictions applied. `server` is `entry` in toolpipe's format, and
 * `settings` is the whole file.
 */
export function withRestrictions(
  server: Fields,
  entry: HostServerEntry,
  hosts: string[],
  settings: Fields,
  warn: (line: string) => void,
): Fields {
  const restrictions = hosts.map((host) => restrictionsOf(host, [settings], entry));
  if (restrictions.some(({ isOff }) => isOff)) return { ...server, disabled: true };
  // Claude Code keeps policy objects under `tools`. They are covered by the rule lists, so the key is
  // dropped.
  const rest = [server.tools].flat().some(isRecord) ? omit(server, "tools") : server;
  const ruleLists = restrictions.flatMap((each) => each.ruleLists);

  const effects = ruleLists.map(effectiveRules);
  const denied = effects.flatMap(({ rules }) =>
    rules.filter(({ allows }) => !allows).map(({ glob }) => glob),
  );
  // Each name in the entry's allow list is tested against the rules. The list may also have globs that were
  // written for toolpipe. Those can't be tested, so then the denied globs are excluded as well.
  const names = allowListOf(entry, hosts)?.names.filter((name) =>
    ruleLists.every((ruleList) => allowsTool(ruleList, name)),
  );
  if (names)
    return withToolFilter(
      omit(rest, "tools"),
      names,
      names.some((name) => /[*?[{]/.test(name)) ? denied : [],
    );

  for (const { rules } of effects) {
    const allowsDeniedTool = ({ glob, allows }: (typeof rules)[number], index: number): boolean =>
      allows &&
      rules.slice(0, index).some((earlier) => !earlier.allows && globMatcher(earlier.glob)(sampleOf(glob)));
    if (rules.some(allowsDeniedTool))
      warn(
        `a rule allows tools of "${entry.name}" that an earlier, wider rule denies; toolpipe can't express that exception, and keeps those switched off`,
      );
  }
  // Rules that deny every tool but a few become `includeTools`.
  const only = effects.find(({ allowsOthers }) => !allowsOthers)?.rules.filter(({ allows }) => allows);
  const allowed = only?.map(({ glob }) => glob);
  return withToolFilter(rest, allowed, denied);
}

/**
 * Returns a sample tool name that a rule's glob matches, to test whether an earlier rule covers this one. A
 * `[^…]` in the glob stands for `_`.
 */
const sampleOf = (glob: string): string => glob.replace(/\[\^[^\]]*\]/g, "_");

/**
 * Sets a server's `includeTools` and `excludeTools`. For toolpipe an empty `includeTools` filters nothing, so
 * "no tool is allowed" is written as excluding `*`.
 */
function withToolFilter(server: Fields, allowed: string[] | undefined, denied: string[]): Fields {
  const more = allowed?.length === 0 ? ["*"] : denied;
  const { excludeTools = [] } = server;
  return {
    ...server,
    ...(allowed && { includeTools: allowed }),
    ...(more.length > 0 &&
      Array.isArray(excludeTools) && { excludeTools: [...new Set([...excludeTools, ...more])] }),
  };
}
