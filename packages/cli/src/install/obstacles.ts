// The reasons why a server would not start, or would behave differently, behind the proxy. `install` leaves
// such a server alone, and each reason completes the sentence "It is left alone, as …".
import { existsSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { isRecord } from "@toolpipe/core/kit";
import dotenv from "dotenv";
import { valueAt } from "../host-files/restrictions.js";
import {
  commandLineOf,
  envOf,
  type HostServerEntry,
  headersKeyOf,
  typeKeyOf,
  URL_KEYS,
} from "../host-files/servers.js";
import { shortPath } from "../paths.js";
import { type HostFileContext, mergedEntriesOf, resolveEntryPath, settingsApplyingTo } from "./context.js";
import { ruleHidingReadResult, ruleOnCommand } from "./rules.js";

/**
 * Returns the first reason not to wrap a server, if there is one. `entry` is the server without the proxy.
 */
export function obstacleTo(entry: HostServerEntry, context: HostFileContext): string | undefined {
  const line = commandLineOf(entry);
  return (
    ruleOnCommand(entry, line, context) ??
    (line
      ? (obstacleInEnvironment(entry, context) ?? obstacleInHostHandling(entry, line.map(String), context))
      : obstacleInRemoteKeys(entry)) ??
    obstacleOfSandbox(entry, context) ??
    obstacleInOtherFiles(entry, context) ??
    ruleHidingReadResult(entry, context)
  );
}

/** Variables that change how Node starts, or where the proxy looks for the user's settings. */
const AFFECTS_PROXY =
  /^(?:NODE_OPTIONS|NODE_PRESERVE_SYMLINKS|OPENSSL_CONF|LD_PRELOAD|LD_LIBRARY_PATH|DYLD_\w+|HOME|USERPROFILE)$/i;

function obstacleInEnvironment(entry: HostServerEntry, context: HostFileContext): string | undefined {
  const name = variablesOf(entry, context).find((each) => AFFECTS_PROXY.test(each));
  return name && `its ${name} would apply to the proxy too`;
}

/** Returns the names of the variables that the host sets for this server in particular. */
export function variablesOf(entry: HostServerEntry, context: HostFileContext): string[] {
  const { envFile, env_vars: inherited } = entry.fields;
  const file = typeof envFile === "string" ? resolveEntryPath(envFile, entry, context) : undefined;
  const fromFile = file && existsSync(file) ? dotenv.parse(readFileSync(file)) : {};
  const set = [entry, ...mergedEntriesOf(entry, context).map(({ merged }) => merged)].flatMap((each) =>
    Object.entries(envOf(each)),
  );
  // For `env_vars`, Codex CLI passes on the user's own values. Of those, only NODE_OPTIONS can upset the
  // proxy.
  const options = [inherited].flat().includes("NODE_OPTIONS") ? ["NODE_OPTIONS"] : [];
  return [
    ...set.filter(([, value]) => value !== null).map(([name]) => name),
    ...Object.keys(fromFile),
    ...options,
  ];
}

/**
 * Detects a host that treats this server's command specially, or that doesn't simply run it on this machine.
 */
function obstacleInHostHandling(
  { fields }: HostServerEntry,
  [command = "", ...args]: string[],
  { hosts }: HostFileContext,
): string | undefined {
  const program = basename(command).replace(/\.(?:exe|cmd)$/i, "");
  if (valueAt(fields, "dev.debug"))
    return 'VS Code debugs it ("dev.debug"), which it does only for node and python';
  const elsewhere = ["environment_id", "experimental_environment"].find(
    (key) => (fields[key] ?? "local") !== "local",
  );
  if (elsewhere)
    return `its "${elsewhere}" runs it in another environment, where toolpipe may not be installed`;
  if (command === "opencode" && (hosts.includes("opencode") || hosts.includes("kilo")))
    return "its host gives the command opencode special treatment";
  const runsContainer = /^(?:docker|podman)$/.test(program) && args.includes("run");
  if (hosts.includes("kilo") && runsContainer && !args.includes("--rm"))
    return "Kilo adds --rm only to a command that starts with docker or podman; add that yourself first";
  const runsMcpRemote = program === "npx" && args.some((word) => /^mcp-remote(?:@|$)/.test(word));
  if (hosts.includes("cline-cli") && runsMcpRemote)
    return "Cline CLI connects to an address behind mcp-remote by itself, with a login of its own";
  return undefined;
}

/**
 * The keys that a host applies in the same way to a stdio server as to a remote one. Any other key may be a
 * credential that only the host can apply.
 */
const TRANSPORT_NEUTRAL_KEYS = [
  "name description version gallery source env enabled disabled required trust alwaysLoad",
  "timeout connectionTimeout startup_timeout_sec startup_timeout_ms tool_timeout_sec supports_parallel_tool_calls",
  "tools includeTools excludeTools enabled_tools disabled_tools disabledTools omit_tools_from",
  "autoApprove alwaysAllow default_tools_approval_mode tool_input_schema_max_bytes",
].flatMap((keys) => keys.split(" "));

/** Detects a key of a remote server that would stop working once the entry becomes a stdio server. */
function obstacleInRemoteKeys({ fields, outer, layout }: HostServerEntry): string | undefined {
  const carried = [
    ...URL_KEYS,
    typeKeyOf(fields),
    headersKeyOf(layout),
    "bearer_token_env_var",
    ...TRANSPORT_NEUTRAL_KEYS,
  ];
  // Claude Code applies its policies on tools only to a remote server.
  const hasPolicies = Array.isArray(fields.tools) && fields.tools.some(isRecord);
  const key = hasPolicies
    ? "tools"
    : Object.keys({ ...outer, ...fields }).find((each) => !carried.includes(each));
  return key && `its "${key}" would stop working behind the proxy; give the proxy --url and --header by hand`;
}

function obstacleOfSandbox(entry: HostServerEntry, context: HostFileContext): string | undefined {
  const sandboxing = settingsApplyingTo(entry, context).find(({ host, value }) =>
    host === "copilot-cli"
      ? valueAt(value, "sandbox.enabled") === true && valueAt(value, "sandbox.sandboxMcpServers") !== false
      : /^(?:gemini|qwen)/.test(host) &&
        valueAt(value, "tools.sandbox") &&
        valueAt(value, "tools.sandbox.enabled") !== false,
  );
  const file = entry.fields.sandboxEnabled ? context.file : sandboxing?.file;
  return file && `${shortPath(file)} makes it run in a sandbox, where toolpipe's files may be out of reach`;
}

/**
 * Detects an entry that the host merges with a partial entry in another file. The command could then come
 * from one file, and the arguments or the URL from the other.
 */
function obstacleInOtherFiles(entry: HostServerEntry, context: HostFileContext): string | undefined {
  const has = ({ fields }: HostServerEntry, key: string): boolean => fields[key] !== undefined;
  const isWhole = (each: HostServerEntry): boolean =>
    Array.isArray(each.fields.command) || (has(each, "command") && has(each, "args"));
  const { file } =
    mergedEntriesOf(entry, context).find(
      ({ merged }) =>
        ["command", "args", ...URL_KEYS].some((key) => has(merged, key)) &&
        !(isWhole(entry) && isWhole(merged)),
    ) ?? {};
  return file && `its host merges it with the entry of that name in ${shortPath(file)}`;
}
