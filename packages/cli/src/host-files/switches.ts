// What a host's settings switch off of one server: the whole of it, or some of its tools.
import { resolve } from "node:path";
import type { Fields } from "@toolpipe/core/jsonrpc";
import { globMatcher, isRecord } from "@toolpipe/core/kit";
import { projectFolders } from "./find.js";
import type { Entry } from "./servers.js";

/** A rule on a server's tools, by a glob for their own names. */
export interface ToolRule {
  glob: string;
  allows: boolean;
}

/** Of the rules that match a tool, the last one counts. A tool that none matches is allowed. */
export type Gate = ToolRule[];

export interface Switches {
  isOff: boolean;
  /** A tool has to pass all of them. The entry's own list of allowed tools is not among them. */
  gates: Gate[];
}

/** The key under which a host's entry lists the only tools to offer. On each of these hosts, an empty list offers none. */
const ALLOW_KEYS: Record<string, string> = {
  "codex-cli": "enabled_tools",
  "gemini-cli": "includeTools",
  "qwen-code": "includeTools",
  "copilot-cli": "tools",
};

export const ALLOW_LIST_KEYS = Object.values(ALLOW_KEYS);

/** The entry's list of allowed tools, if it has one that its host heeds. */
export function allowListOf(
  { fields }: Entry,
  hosts: string[],
): { key: string; names: string[] } | undefined {
  const key = hosts.map((host) => ALLOW_KEYS[host]).find((each) => each && Array.isArray(fields[each]));
  const items = key ? (fields[key] as unknown[]) : [];
  // For Copilot CLI a star is every tool, and Claude Code has objects under the same key.
  if (!key || (key === "tools" && items.some((item) => item === "*" || isRecord(item)))) return undefined;
  // Gemini CLI and Qwen Code take `name(…)` for `name`.
  return { key, names: items.map((item) => String(item).replace(/\(.*/s, "")) };
}

/** `settings` are the values of the host's files, the weakest first. `agent` names one of OpenCode's agents. */
export function switchesOf(host: string, settings: Fields[], entry: Entry, agent?: string): Switches {
  const all = (...paths: string[]): string[] =>
    settings.flatMap((each) => paths.flatMap((path) => textsAt(each, path)));
  const { name, fields, outer } = entry;
  const isDisabled = [fields, outer].some((each) => each?.disabled === true || each?.enabled === false);
  const own = denying(
    ["excludeTools", "disabled_tools", "disabledTools"].flatMap((key) => textsAt(fields, key)).map(asGlob),
  );
  const found = (isOff: boolean, ...gates: Gate[]): Switches => ({
    isOff: isDisabled || isOff,
    gates: [own, ...gates],
  });

  if (host === "gemini-cli") {
    const [allowed, excluded] = [all("mcp.allowed"), all("mcp.excluded")];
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

/** The servers that Claude Code has switched off, by the folder of each project. A file may have thousands of those. */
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

export function passes(gate: Gate, tool: string): boolean {
  return gate.findLast(({ glob }) => globMatcher(glob)(tool))?.allows ?? true;
}

/** The rules of a gate that can still count, and whether it lets through a tool that none of them matches. */
export function inEffect(gate: Gate): { rules: Gate; allowsOthers: boolean } {
  const last = gate.findLastIndex(({ glob }) => /^\*+$/.test(glob));
  return { rules: gate.slice(last + 1), allowsOthers: gate[last]?.allows ?? true };
}

const denying = (globs: string[]): Gate => globs.map((glob) => ({ glob, allows: false }));
const allowingOnly = (globs: string[]): Gate => [
  ...denying(["*"]),
  ...globs.map((glob) => ({ glob, allows: true })),
];

/** Gemini CLI calls a tool `mcp_SERVER_TOOL`, with `...` for the middle of a long name, and its rules take the bare name too. */
function geminiGlobs(server: string, pattern: string): string[] {
  const prefix = `mcp_${server.replace(/[^\w.:-]/g, "_")}_`;
  return [
    ...globsAfter(prefix, pattern.replace("...", "*")),
    ...(pattern.includes("*") ? [] : [exactly(pattern)]),
  ];
}

function geminiPolicies(server: string, settings: Fields[]): Gate {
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

/** Claude Code and Qwen Code call a tool `mcp__SERVER__TOOL`, and all of a server's `mcp__SERVER`. */
function claudeGlobs(server: string, patterns: string[]): string[] {
  const whole = `mcp__${plain(server)}`;
  return patterns.flatMap((pattern) => (pattern === whole ? "*" : globsAfter(`${whole}__`, pattern)));
}

/** OpenCode and Kilo call a tool `SERVER_TOOL`. Their `tools` is the older form of `permission`, which outranks it. */
function openCodeRules(server: string, settings: Fields[]): Gate {
  const members = (key: string): [string, unknown][] =>
    settings.flatMap(({ [key]: value }) =>
      Object.entries(isRecord(value) ? value : typeof value === "string" ? { "*": value } : {}),
    );
  return [...members("tools"), ...members("permission")].flatMap(([pattern, value]) => {
    // Where an action depends on a call's input, a call of an MCP tool is matched by the star alone.
    const action = isRecord(value) ? value["*"] : value;
    const globs = action === undefined ? [] : globsAfter(`${plain(server)}_`, pattern);
    return globs.map((glob) => ({ glob, allows: action !== false && action !== "deny" }));
  });
}

/** A name as most hosts put it into the names of tools. */
export const plain = (name: string): string => name.replace(/[^\w-]/g, "_");

/** Globs for what may follow a prefix, if the whole is to match a pattern with `*` and `?` in it. */
function globsAfter(prefix: string, pattern: string): string[] {
  const after = (rest: string, character: string): string[] => {
    if (rest.startsWith("*")) return [rest, ...after(rest.replace(/^\*+/, ""), character)];
    return rest.startsWith(character) || rest.startsWith("?") ? [rest.slice(1)] : [];
  };
  const rests = prefix
    .split("")
    .reduce((each, character) => [...new Set(each.flatMap((rest) => after(rest, character)))], [pattern]);
  // A host has put `_` for each character of a tool's name that its provider doesn't take.
  return rests.filter(Boolean).map((rest) => asGlob(rest).replaceAll("_", "[^a-zA-Z0-9\\-]"));
}

/** A pattern in which only `*` and `?` are special, as a glob. */
const asGlob = (pattern: string): string => pattern.replace(/[[\]{}\\]/g, "\\$&");

/** The glob for one name. */
const exactly = (name: string): string => asGlob(name).replace(/[*?]/g, "\\$&");

export function valueAt(value: unknown, path: string): unknown {
  return path.split(".").reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), value);
}

function textsAt(value: unknown, path: string): string[] {
  const list = valueAt(value, path);
  return Array.isArray(list) ? list.filter((item) => typeof item === "string" && item !== "") : [];
}
