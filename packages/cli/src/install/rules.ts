// Finds the rules of a user or an administrator that wrapping a server in the proxy would break: rules that
// match its command or URL, rules that would hide `read_result` (the tool that reads a cut result), and rules
// that name an alias.

import { READ_RESULT } from "@toolpipe/budget/reader";
import { mayBeAlias } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import {
  allowListOf,
  allowsTool,
  effectiveRules,
  restrictionsOf,
  sanitisedName,
} from "../host-files/restrictions.js";
import type { HostServerEntry } from "../host-files/servers.js";
import { shortPath } from "../paths.js";
import { type HostFileContext, mergedEntriesOf, settingsApplyingTo, settingsOfHost } from "./context.js";

/**
 * The keys under which Claude Code, Copilot CLI and VS Code allow or deny servers. Each holds a list of
 * objects with `serverName`, `serverCommand` or `serverUrl`.
 */
const SERVER_LISTS = [
  "allowedMcpServers",
  "deniedMcpServers",
  "chat.mcp.allowedServers",
  "chat.mcp.deniedServers",
];

/**
 * Returns a reason not to wrap the server, if a rule matches or may match the command `line`. Without `line`
 * the server is remote, and any rule on a command or a URL counts.
 */
export function ruleOnCommand(
  entry: HostServerEntry,
  line: unknown[] | undefined,
  context: HostFileContext,
): string | undefined {
  const [unreadable] = context.unreadable;
  if (unreadable) return `${shortPath(unreadable)} may have a rule on its command, which toolpipe can't read`;
  const matches = ({ serverCommand, serverUrl }: Record<string, unknown>): boolean =>
    line ? isSameCommand(serverCommand, line) : (serverCommand ?? serverUrl) !== undefined;
  const listing = settingsApplyingTo(entry, context).find(({ value }) =>
    SERVER_LISTS.flatMap((key) => value[key])
      .filter(isRecord)
      .some(matches),
  );
  // Codex CLI's requirements.toml allows a server by its name together with its command or URL, under
  // `identity`.
  const file =
    listing?.file ?? mergedEntriesOf(entry, context).find(({ merged }) => merged.fields.identity)?.file;
  return (
    file &&
    `a rule in ${shortPath(file)} matches on its ${line ? "command" : "address"}, which the proxy would change`
  );
}

/**
 * Whether a rule may match a command line. The host expands variables in both, with values that only it
 * knows, so a word with a variable is taken to match any word.
 */
function isSameCommand(rule: unknown, line: unknown[]): boolean {
  const mayBeSame = (a: unknown, b: unknown): boolean => a === b || `${a}${b}`.includes("${");
  return (
    Array.isArray(rule) &&
    rule.length === line.length &&
    rule.every((word, index) => mayBeSame(word, line[index]))
  );
}

/** Returns the key of the entry's list of allowed tools, if `read_result` has to be added to it. */
export function listLackingReadResult(
  entry: HostServerEntry,
  { hosts }: HostFileContext,
): string | undefined {
  const { key, names = [] } = allowListOf(entry, hosts) ?? {};
  return names.length > 0 && !names.includes(READ_RESULT) ? key : undefined;
}

/**
 * Returns a reason not to wrap the server, if a rule outside its entry would allow some of its tools and hide
 * `read_result`.
 */
export function ruleHidingReadResult(entry: HostServerEntry, context: HostFileContext): string | undefined {
  const merged = mergedEntriesOf(entry, context).find(
    ({ merged }) => !merged.fields.command && listLackingReadResult(merged, context),
  );
  const isHidden = context.hosts.some((host) => {
    const settings = settingsOfHost(host, entry, context);
    const agents = settings.flatMap(({ agent }) => Object.keys(isRecord(agent) ? agent : {}));
    // `undefined` checks the general rules, and each of OpenCode's agents may add its own.
    return [undefined, ...agents].some((agent) => {
      const { ruleLists } = restrictionsOf(host, settings, entry, agent);
      const offersAny = ruleLists
        .map(effectiveRules)
        .every(({ rules, allowsOthers }) => allowsOthers || rules.some(({ allows }) => allows));
      return offersAny && !ruleLists.every((ruleList) => allowsTool(ruleList, READ_RESULT));
    });
  });
  if (!merged && !isHidden) return undefined;
  const where = merged ? `its list of tools in ${shortPath(merged.file)}` : "the host's rules on tools";
  return `${where} would hide ${READ_RESULT}, with which a model reads a long result; allow that tool first`;
}

/** The keys under which an entry, or a host's settings, name tools. */
const NAMING_KEYS =
  "tools includeTools excludeTools enabled_tools disabled_tools disabledTools autoApprove alwaysAllow permission permissions agent hooks rule".split(
    " ",
  );

/**
 * Returns the rules that name what looks like an alias: a substitute name under which toolpipe lists one of
 * the server's tools.
 */
export function rulesOnAliases(
  entry: HostServerEntry,
  context: HostFileContext,
): { file: string; alias: string }[] {
  const aliasesIn = (fields: Record<string, unknown>): string[] =>
    NAMING_KEYS.flatMap((key) => JSON.stringify(fields[key] ?? "").match(/[\w.-]+/g) ?? []).filter(
      mayBeAlias,
    );
  const isOfServer = (text: string): boolean =>
    [entry.name, sanitisedName(entry.name)].some((name) => text.includes(`${name}_`));
  const inSettings = settingsApplyingTo(entry, context).flatMap(({ file, value }) => {
    // A policy of Gemini CLI's names the server in `mcpName`, separately from the tool.
    const own = [value.rule]
      .flat()
      .filter(isRecord)
      .filter(({ mcpName }) => mcpName === entry.name);
    const aliases = [...aliasesIn(value).filter(isOfServer), ...aliasesIn({ rule: own })];
    return aliases.map((alias) => ({ file, alias }));
  });
  return [
    ...aliasesIn({ ...entry.outer, ...entry.fields }).map((alias) => ({ file: context.file, alias })),
    ...inSettings,
  ];
}
