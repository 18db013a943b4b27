// Works out what a host's settings disable for one server: the whole server, or some of its tools. Every host
// has its own syntax for that, which is translated here into lists of rules that allow or deny tools.
import { resolve } from "node:path";
import type { Fields } from "@toolpipe/core/jsonrpc";
import { globMatcher, isRecord } from "@toolpipe/core/kit";
import { projectFolders } from "./find.js";
import type { HostServerEntry } from "./servers.js";

/** A rule that allows or denies the tools that match `glob`, by the server's own names for them. */
export interface ToolRule {
  glob: string;
  allows: boolean;
}

/**
 * An ordered list of rules. The last rule that matches a tool decides, and a tool that no rule matches is
 * allowed.
 */
export type ToolRuleList = ToolRule[];

export interface ServerRestrictions {
  /** Whether the whole server is disabled. */
  isOff: boolean;
  /**
   * A tool is offered only if every list allows it. The entry's own allow list is not included: see
   * `allowListOf`.
   */
  ruleLists: ToolRuleList[];
}

/** The key under which a host's entry lists the only tools to offer. On each of these hosts, an empty list offers none. */
const ALLOW_KEYS: Record<string, string> = {
  "codex-cli": "enabled_tools",
  "gemini-cli": "includeTools",
  "qwen-code": "includeTools",
  "copilot-cli": "tools",
};

export const ALLOW_LIST_KEYS = Object.values(ALLOW_KEYS);

/** Returns the entry's list of allowed tools, if it has one under the key that one of `hosts` reads. */
export function allowListOf(
  { fields }: HostServerEntry,
  hosts: string[],
): { key: string; names: string[] } | undefined {
  const key = hosts.map((host) => ALLOW_KEYS[host]).find((each) => each && Array.isArray(fields[each]));
  const items = key ? (fields[key] as unknown[]) : [];
  // For Copilot CLI `*` allows every tool, and Claude Code keeps policy objects under the same key.
  if (!key || (key === "tools" && items.some((item) => item === "*" || isRecord(item)))) return undefined;
  // Gemini CLI and Qwen Code read `name(…)` as `name`.
  return { key, names: items.map((item) => String(item).replace(/\(.*/s, "")) };
}

/**
 * Returns what `host` disables for one server. `settings` are the host's parsed files, from lowest priority
 * to highest. `agent` names one of OpenCode's agents, whose own rules then apply too.
 */
export function restrictionsOf(
  host: string,
  settings: Fields[],
  entry: HostServerEntry,
  agent?: string,
): ServerRestrictions {
  const all = (...paths: string[]): string[] =>
    settings.flatMap((each) => paths.flatMap((path) => textsAt(each, path)));
  const { name, fields, outer } = entry;
  const isDisabled = [fields, outer].some((each) => each?.disabled === true || each?.enabled === false);
  const own = denying(
    ["excludeTools", "disabled_tools", "disabledTools"].flatMap((key) => textsAt(fields, key)).map(asGlob),
  );
  const found = (isOff: boolean, ...ruleLists: ToolRuleList[]): ServerRestrictions => ({
    isOff: isDisabled || isOff,
    ruleLists: [own, ...ruleLists],
  });

  if (host === "gemini-cli") {
    const [allowed, excluded] = [all("mcp.allowed"), all("mcp.excluded")];
    // If `tools.core` is set, only the tools that it or `tools.allowed` names are offered.
    const hasCore = settings.some((each) => Array.isArray(valueAt(each, "tools.core")));
    const ofServer = (patterns: string[]): string[] =>
      patterns.flatMap((pattern) => geminiGlobs(name, pattern));
    return found(
      excluded.includes(name) || excluded.includes("*") || (allowed.length > 0 && !allowed.includes(name)),
      denying(ofServer(all("tools.exclude"))),
      hasCore ? allowingOnly(ofServer(all("tools.core", "tools.allowed"))) : [],
      geminiPolicies(name, settings),
    );
  }
  if (host === "qwen-code") {
    const isIn = (...paths: string[]): boolean => globMatcher(all(...paths).map(asGlob))(name);
    const hasAllowed = settings.some((each) =>
      Array.isArray(valueAt(each, "mcp.allowed") ?? each.allowMCPServers),
    );
    return found(
      isIn("mcp.excluded", "excludeMCPServers") || (hasAllowed && !isIn("mcp.allowed", "allowMCPServers")),
      denying(claudeGlobs(name, all("permissions.deny", "tools.exclude", "tools.disabled", "excludeTools"))),
    );
  }
  if (host === "claude-code") {
    const folders = entry.project ? [resolve(entry.project)] : projectFolders();
    const isOff = settings.some((each) =>
      folders.some((folder) => disabledByProject(each).get(folder)?.includes(name)),
    );
    const denied = [fields.tools]
      .flat()
      .filter(isRecord)
      .filter((tool) => tool.permission_policy === "always_deny");
    return found(
      isOff,
      denying([
        ...claudeGlobs(name, all("permissions.deny")),
        ...denied.map((tool) => exactly(String(tool.name))),
      ]),
    );
  }
  if (host === "opencode" || host === "kilo") {
    const agents = settings.map((each) => isRecord(each.agent) && agent !== undefined && each.agent[agent]);
    return found(
      false,
      [settings, agents.filter(isRecord)].flatMap((parts) => openCodeRules(name, parts)),
    );
  }
  return found(false);
}

const disabledIn = new WeakMap<Fields, Map<string, string[]>>();

/**
 * Returns the servers that Claude Code has disabled, by project folder. It is cached, as a file may have
 * thousands of projects.
 */
function disabledByProject(settings: Fields): Map<string, string[]> {
  const known = disabledIn.get(settings);
  if (known) return known;
  const projects = Object.entries(isRecord(settings.projects) ? settings.projects : {});
  const disabled = new Map(
    projects.map(([folder, each]) => [resolve(folder), textsAt(each, "disabledMcpServers")]),
  );
  disabledIn.set(settings, disabled);
  return disabled;
}

export function allowsTool(ruleList: ToolRuleList, tool: string): boolean {
  return ruleList.findLast(({ glob }) => globMatcher(glob)(tool))?.allows ?? true;
}

/**
 * Simplifies a rule list to the rules after its last `*` rule, which overrides all before it. `allowsOthers`
 * says whether a tool that matches none of the remaining rules is allowed.
 */
export function effectiveRules(ruleList: ToolRuleList): { rules: ToolRuleList; allowsOthers: boolean } {
  const last = ruleList.findLastIndex(({ glob }) => /^\*+$/.test(glob));
  return { rules: ruleList.slice(last + 1), allowsOthers: ruleList[last]?.allows ?? true };
}

const denying = (globs: string[]): ToolRuleList => globs.map((glob) => ({ glob, allows: false }));
const allowingOnly = (globs: string[]): ToolRuleList => [
  ...denying(["*"]),
  ...globs.map((glob) => ({ glob, allows: true })),
];

/**
 * Converts a pattern of Gemini CLI's to globs for the server's tool names. That host calls a tool
 * `mcp_SERVER_TOOL`, with `...` for the middle of a long name, and its rules also accept the bare name.
 */
function geminiGlobs(server: string, pattern: string): string[] {
  const prefix = `mcp_${server.replace(/[^\w.:-]/g, "_")}_`;
  return [
    ...globsAfter(prefix, pattern.replace("...", "*")),
    ...(pattern.includes("*") ? [] : [exactly(pattern)]),
  ];
}

/**
 * Returns the rules for this server in Gemini CLI's policy files, but for those that depend on a call's
 * arguments.
 */
function geminiPolicies(server: string, settings: Fields[]): ToolRuleList {
  return settings
    .flatMap(({ rule }) => (Array.isArray(rule) ? rule.filter(isRecord) : []))
    .filter(
      ({ mcpName, argsPattern }) =>
        argsPattern === undefined && [undefined, "*", server].includes(mcpName as string),
    )
    .toSorted((a, b) => Number(a.priority ?? 0) - Number(b.priority ?? 0))
    .flatMap(({ toolName = "*", decision }) =>
      [toolName]
        .flat()
        .flatMap((pattern) => geminiGlobs(server, String(pattern)))
        .map((glob) => ({ glob, allows: decision !== "deny" })),
    );
}

/**
 * Converts patterns of Claude Code or Qwen Code to globs. They call a tool `mcp__SERVER__TOOL`, and
 * `mcp__SERVER` means all of a server's tools.
 */
function claudeGlobs(server: string, patterns: string[]): string[] {
  const whole = `mcp__${sanitisedName(server)}`;
  return patterns.flatMap((pattern) => (pattern === whole ? "*" : globsAfter(`${whole}__`, pattern)));
}

/**
 * Converts the rules of OpenCode or Kilo, which call a tool `SERVER_TOOL`. `permission` overrides its older
 * form, `tools`.
 */
function openCodeRules(server: string, settings: Fields[]): ToolRuleList {
  const members = (key: string): [string, unknown][] =>
    settings.flatMap(({ [key]: value }) =>
      Object.entries(isRecord(value) ? value : typeof value === "string" ? { "*": value } : {}),
    );
  return [...members("tools"), ...members("permission")].flatMap(([pattern, value]) => {
    // An action may depend on a call's input. Of those patterns, only `*` matches a call of an MCP tool.
    const action = isRecord(value) ? value["*"] : value;
    const globs = action === undefined ? [] : globsAfter(`${sanitisedName(server)}_`, pattern);
    return globs.map((glob) => ({ glob, allows: action !== false && action !== "deny" }));
  });
}

/** Returns a server's name as most hosts write it in tool names, with `_` for each unusual character. */
export const sanitisedName = (name: string): string => name.replace(/[^\w-]/g, "_");

/**
 * Returns globs for the rest of a name that starts with `prefix`, such that the whole name matches `pattern`.
 * This turns a rule on a host's prefixed tool names into rules on the server's own names. `*` and `?` are
 * wildcards.
 */
function globsAfter(prefix: string, pattern: string): string[] {
  // Returns what may be left of a pattern once it has matched one more character of the prefix.
  const after = (rest: string, character: string): string[] => {
    if (rest.startsWith("*")) return [rest, ...after(rest.replace(/^\*+/, ""), character)];
    return rest.startsWith(character) || rest.startsWith("?") ? [rest.slice(1)] : [];
  };
  const rests = prefix
    .split("")
    .reduce((each, character) => [...new Set(each.flatMap((rest) => after(rest, character)))], [pattern]);
  // A host writes `_` for each character of a tool's name that its model provider rejects, so `_` matches any
  // of those.
  return rests.filter(Boolean).map((rest) => asGlob(rest).replaceAll("_", "[^a-zA-Z0-9\\-]"));
}

/** Converts a pattern in which only `*` and `?` are special to a glob. */
const asGlob = (pattern: string): string => pattern.replace(/[[\]{}\\]/g, "\\$&");

/** Returns a glob that matches only this name. */
const exactly = (name: string): string => asGlob(name).replace(/[*?]/g, "\\$&");

/** Returns the value at a dotted path, such as `tools.core`. */
export function valueAt(value: unknown, path: string): unknown {
  return path.split(".").reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), value);
}

function textsAt(value: unknown, path: string): string[] {
  const list = valueAt(value, path);
  return Array.isArray(list) ? list.filter((item) => typeof item === "string" && item !== "") : [];
}
