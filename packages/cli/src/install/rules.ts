// A user's or an administrator's rules on a server have to hold behind the proxy as they did before.

import { READ_RESULT } from "@toolpipe/budget/reader";
import { mayBeAlias } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import type { Entry } from "../host-files/servers.js";
import { allowListOf, inEffect, passes, plain, switchesOf } from "../host-files/switches.js";
import { shortPath } from "../paths.js";
import { type Place, settingsOfHost, settingsOver, twinsOf } from "./place.js";

/** Claude Code's and Copilot CLI's keys, and VS Code's. Each is a list of `serverName`, `serverCommand` and `serverUrl`. */
const SERVER_LISTS = [
  "allowedMcpServers",
  "deniedMcpServers",
  "chat.mcp.allowedServers",
  "chat.mcp.deniedServers",
];

/** Why a rule stands in the way of changing a command line. With no `line`, it is a remote server's address that would change. */
export function ruleOnCommand(entry: Entry, line: unknown[] | undefined, place: Place): string | undefined {
  const [unreadable] = place.unreadable;
  if (unreadable) return `${shortPath(unreadable)} may have a rule on its command, which toolpipe can't read`;
  const matches = ({ serverCommand, serverUrl }: Record<string, unknown>): boolean =>
    line ? isSameCommand(serverCommand, line) : (serverCommand ?? serverUrl) !== undefined;
  const listing = settingsOver(entry, place).find(({ value }) =>
    SERVER_LISTS.flatMap((key) => value[key])
      .filter(isRecord)
      .some(matches),
  );
  // Codex CLI's requirements allow a server by its name together with its command or address.
  const file = listing?.file ?? twinsOf(entry, place).find(({ twin }) => twin.fields.identity)?.file;
  return (
    file &&
    `a rule in ${shortPath(file)} goes by its ${line ? "command" : "address"}, which the proxy would change`
  );
}

/** A host fills in variables on both sides, with values that only it knows. So a word that has one may be any word. */
function isSameCommand(rule: unknown, line: unknown[]): boolean {
  const mayBeSame = (a: unknown, b: unknown): boolean => a === b || `${a}${b}`.includes("${");
  return (
    Array.isArray(rule) &&
    rule.length === line.length &&
    rule.every((word, index) => mayBeSame(word, line[index]))
  );
}

/** The key of the entry's list of allowed tools, if the reader has to be added to that. */
export function listLackingReader(entry: Entry, { hosts }: Place): string | undefined {
  const { key, names = [] } = allowListOf(entry, hosts) ?? {};
  return names.length > 0 && !names.includes(READ_RESULT) ? key : undefined;
}

/** Why a model would be offered some of a server's tools and not the reader, for a reason that lies outside the entry's own list. */
export function ruleOnReader(entry: Entry, place: Place): string | undefined {
  const twin = twinsOf(entry, place).find(
    ({ twin }) => !twin.fields.command && listLackingReader(twin, place),
  );
  const isHidden = place.hosts.some((host) => {
    const settings = settingsOfHost(host, entry, place);
    const agents = settings.flatMap(({ agent }) => Object.keys(isRecord(agent) ? agent : {}));
    return [undefined, ...agents].some((agent) => {
      const { gates } = switchesOf(host, settings, entry, agent);
      const offersAny = gates
        .map(inEffect)
        .every(({ rules, allowsOthers }) => allowsOthers || rules.some(({ allows }) => allows));
      return offersAny && !gates.every((gate) => passes(gate, READ_RESULT));
    });
  });
  if (!twin && !isHidden) return undefined;
  const where = twin ? `its list of tools in ${shortPath(twin.file)}` : "the host's rules on tools";
  return `${where} would hide ${READ_RESULT}, with which a model reads a long result; allow that tool first`;
}

/** The keys under which an entry, or a host's settings, name tools. */
const NAMING_KEYS =
  "tools includeTools excludeTools enabled_tools disabled_tools disabledTools autoApprove alwaysAllow permission permissions agent hooks rule".split(
    " ",
  );

/** The rules that name what looks like an alias of one of a server's tools. */
export function rulesOnAliases(entry: Entry, place: Place): { file: string; alias: string }[] {
  const aliasesIn = (fields: Record<string, unknown>): string[] =>
    NAMING_KEYS.flatMap((key) => JSON.stringify(fields[key] ?? "").match(/[\w.-]+/g) ?? []).filter(
      mayBeAlias,
    );
  const isOfServer = (text: string): boolean =>
    [entry.name, plain(entry.name)].some((name) => text.includes(`${name}_`));
  const inSettings = settingsOver(entry, place).flatMap(({ file, value }) => {
    // A policy of Gemini CLI's names the server apart from the tool.
    const own = [value.rule]
      .flat()
      .filter(isRecord)
      .filter(({ mcpName }) => mcpName === entry.name);
    const aliases = [...aliasesIn(value).filter(isOfServer), ...aliasesIn({ rule: own })];
    return aliases.map((alias) => ({ file, alias }));
  });
  return [
    ...aliasesIn({ ...entry.outer, ...entry.fields }).map((alias) => ({ file: place.file, alias })),
    ...inSettings,
  ];
}
