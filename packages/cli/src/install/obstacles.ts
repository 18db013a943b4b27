// Why a server would not start, or not behave the same, with the proxy before it. Each reason ends the sentence
// "It is left alone, as …".
import { existsSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { isRecord } from "@toolpipe/core/kit";
import dotenv from "dotenv";
import {
  commandLineOf,
  type Entry,
  envOf,
  headersKeyOf,
  typeKeyOf,
  URL_KEYS,
} from "../host-files/servers.js";
import { valueAt } from "../host-files/switches.js";
import { shortPath } from "../paths.js";
import { type Place, pathIn, settingsOver, twinsOf } from "./place.js";
import { ruleOnCommand, ruleOnReader } from "./rules.js";

/** `entry` is the server as it is without the proxy. */
export function obstacleTo(entry: Entry, place: Place): string | undefined {
  const line = commandLineOf(entry);
  return (
    ruleOnCommand(entry, line, place) ??
    (line ? (inEnvironment(entry, place) ?? byHost(entry, line.map(String), place)) : inRemoteKeys(entry)) ??
    inSandbox(entry, place) ??
    inOtherFiles(entry, place) ??
    ruleOnReader(entry, place)
  );
}

/** These change how Node starts, or where the proxy looks for the user's settings. */
const FOR_THE_PROXY_TOO =
  /^(?:NODE_OPTIONS|NODE_PRESERVE_SYMLINKS|OPENSSL_CONF|LD_PRELOAD|LD_LIBRARY_PATH|DYLD_\w+|HOME|USERPROFILE)$/i;

function inEnvironment(entry: Entry, place: Place): string | undefined {
  const name = variablesOf(entry, place).find((each) => FOR_THE_PROXY_TOO.test(each));
  return name && `its ${name} would apply to the proxy too`;
}

/** The names of the variables that a host sets for this server alone. */
export function variablesOf(entry: Entry, place: Place): string[] {
  const { envFile, env_vars: handedOn } = entry.fields;
  const file = typeof envFile === "string" ? pathIn(envFile, entry, place) : undefined;
  const fromFile = file && existsSync(file) ? dotenv.parse(readFileSync(file)) : {};
  const set = [entry, ...twinsOf(entry, place).map(({ twin }) => twin)].flatMap((each) =>
    Object.entries(envOf(each)),
  );
  // Codex CLI hands on the user's own values of these, of which only Node's options can surprise the proxy.
  const options = [handedOn].flat().includes("NODE_OPTIONS") ? ["NODE_OPTIONS"] : [];
  return [
    ...set.filter(([, value]) => value !== null).map(([name]) => name),
    ...Object.keys(fromFile),
    ...options,
  ];
}

/** What a host does for a server because of its command, or in another way than to run that. */
function byHost({ fields }: Entry, [command = "", ...args]: string[], { hosts }: Place): string | undefined {
  const program = basename(command).replace(/\.(?:exe|cmd)$/i, "");
  if (valueAt(fields, "dev.debug"))
    return 'VS Code debugs it ("dev.debug"), which it does only for node and python';
  const elsewhere = ["environment_id", "experimental_environment"].find(
    (key) => (fields[key] ?? "local") !== "local",
  );
  if (elsewhere) return `its "${elsewhere}" has it run where toolpipe may not be`;
  if (command === "opencode" && (hosts.includes("opencode") || hosts.includes("kilo")))
    return "its host starts the command opencode in a way of its own";
  const runsContainer = /^(?:docker|podman)$/.test(program) && args.includes("run");
  if (hosts.includes("kilo") && runsContainer && !args.includes("--rm"))
    return "Kilo adds --rm only to a command that starts with docker or podman; add that yourself first";
  const runsMcpRemote = program === "npx" && args.some((word) => /^mcp-remote(?:@|$)/.test(word));
  if (hosts.includes("cline-cli") && runsMcpRemote)
    return "Cline CLI connects to an address behind mcp-remote by itself, with a login of its own";
  return undefined;
}

/** The keys that a host heeds in the same way for a stdio server. Any other may be a credential that only it can apply. */
const FOR_ANY_SERVER = [
  "name description version gallery source env enabled disabled required trust alwaysLoad",
  "timeout connectionTimeout startup_timeout_sec startup_timeout_ms tool_timeout_sec supports_parallel_tool_calls",
  "tools includeTools excludeTools enabled_tools disabled_tools disabledTools omit_tools_from",
  "autoApprove alwaysAllow default_tools_approval_mode tool_input_schema_max_bytes",
].flatMap((keys) => keys.split(" "));

function inRemoteKeys({ fields, outer, layout }: Entry): string | undefined {
  const carried = [
    ...URL_KEYS,
    typeKeyOf(fields),
    headersKeyOf(layout),
    "bearer_token_env_var",
    ...FOR_ANY_SERVER,
  ];
  // Claude Code heeds its policies on tools only for a remote server.
  const hasPolicies = Array.isArray(fields.tools) && fields.tools.some(isRecord);
  const key = hasPolicies
    ? "tools"
    : Object.keys({ ...outer, ...fields }).find((each) => !carried.includes(each));
  return key && `its "${key}" is for the host to apply; give the proxy --url and --header by hand`;
}

function inSandbox(entry: Entry, place: Place): string | undefined {
  const sandboxing = settingsOver(entry, place).find(({ host, value }) =>
    host === "copilot-cli"
      ? valueAt(value, "sandbox.enabled") === true && valueAt(value, "sandbox.sandboxMcpServers") !== false
      : /^(?:gemini|qwen)/.test(host) &&
        valueAt(value, "tools.sandbox") &&
        valueAt(value, "tools.sandbox.enabled") !== false,
  );
  const file = entry.fields.sandboxEnabled ? place.file : sandboxing?.file;
  return (
    file && `${shortPath(file)} has it run in a sandbox, from which toolpipe's files may be out of reach`
  );
}

/** Where a host merges two entries, the command may come from one and the arguments or the address from the other. */
function inOtherFiles(entry: Entry, place: Place): string | undefined {
  const has = ({ fields }: Entry, key: string): boolean => fields[key] !== undefined;
  const isWhole = (each: Entry): boolean =>
    Array.isArray(each.fields.command) || (has(each, "command") && has(each, "args"));
  const { file } =
    twinsOf(entry, place).find(
      ({ twin }) =>
        ["command", "args", ...URL_KEYS].some((key) => has(twin, key)) && !(isWhole(entry) && isWhole(twin)),
    ) ?? {};
  return file && `its host merges it with the entry of that name in ${shortPath(file)}`;
}
