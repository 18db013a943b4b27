// A host's config file, rearranged into toolpipe's own form.
import { basename } from "node:path";
import type { Fields } from "@toolpipe/core/jsonrpc";
import { isRecord, mapStrings } from "@toolpipe/core/kit";
import { hasHostsName, hostsOf, projectFolders } from "../host-files/find.js";
import { isWithheldBy, variablesAskedFor } from "../host-files/inherited.js";
import { type Entry, entriesIn, isForProject } from "../host-files/servers.js";
import { isRedirectUri } from "../login/redirect-uri.js";
import { isSlipFor } from "../nearest.js";
import { MIDDLEWARE_NAMES } from "../proxy/usable.js";
import type { Document, Path } from "./document.js";
import { withSwitches } from "./host-switches.js";
import { CONFIG_KEYS, SERVER_KEYS } from "./schema.js";

/** The names that Codex CLI, OpenCode and Kilo have for a server's keys. */
const OWN_NAMES: Record<string, string> = {
  environment: "env",
  http_headers: "headers",
  enabled_tools: "includeTools",
  disabled_tools: "excludeTools",
};

/** A middleware's name outside `use` is a mistake to be told of, but Gemini CLI has `telemetry` too. */
const OWN_KEYS = [...CONFIG_KEYS, ...MIDDLEWARE_NAMES.filter((name) => name !== "telemetry")];

/** In a file of another layout, these keys are the host's: Codex CLI has `profiles`, and Claude Code `verbose`. */
const HOSTS_TOO = ["$schema", "mcpServers", "servers", "profiles", "verbose"];

/**
 * Leaves out the settings that are a host's own, and gives its servers the keys and variables that toolpipe reads. A
 * file of toolpipe's own comes back as it is, so that an unknown key in it is still an error.
 */
export function fromHost(document: Document, file: string, warn: (line: string) => void): Document {
  const { value } = document;
  if (!isRecord(value)) return document;
  const folders = projectFolders();
  const all = entriesIn(value);
  const entries = all.filter((entry) => isForProject(entry, folders));
  const isForeign =
    basename(file) === ".claude.json" ||
    all.some(({ layout, path }) => layout !== "mcpServers" || !isCommon(path));
  const isKnown = isForeign || hasHostsName(file);
  const unrelated = Object.keys(value).filter((key) =>
    isForeign ? !CONFIG_KEYS.includes(key) || HOSTS_TOO.includes(key) : isUnrelated(key, OWN_KEYS),
  );
  if (!isKnown && (entries.length === 0 || unrelated.length === 0)) return document;
  if (!isKnown) warn(`${file}: these keys are taken for a host's own, and ignored: ${unrelated.join(", ")}`);

  const byName = new Map(entries.map((entry) => [entry.name, entry]));
  const hostsByServer = new Map(entries.map((entry) => [entry.name, hostsFor(entry, file, value)]));
  const servers = Object.fromEntries(
    [...byName].map(([name, entry]) => [
      name,
      withSwitches(serverOf(entry, file), entry, hostsByServer.get(name) ?? [], value, (line) =>
        warn(`${file}: ${line}`),
      ),
    ]),
  );
  const own = Object.fromEntries(Object.entries(value).filter(([key]) => !unrelated.includes(key)));
  const serversKey = isRecord(own.servers) ? "servers" : "mcpServers";
  function pathInFile(path: Path): Path {
    const [key, name, field, ...rest] = path;
    const entry = key === serversKey && byName.get(String(name));
    if (!entry) return path;
    const written = Object.keys(entry.fields).find((each) => OWN_NAMES[each] === field) ?? field;
    return field === undefined ? entry.path : [...entry.path, written as PropertyKey, ...rest];
  }
  // What stands among the servers and is none stays, to be refused with its place.
  const given = own[serversKey] ?? {};
  return {
    value: { ...own, [serversKey]: isRecord(given) ? { ...given, ...servers } : given },
    placeOf: (path) => document.placeOf(pathInFile(path)),
    pathInFile,
    withholds: (name, ...variable) => isWithheldBy(hostsByServer.get(name) ?? [], ...variable, value),
  };
}

const isCommon = ([key]: Path): boolean => key === "mcpServers" || key === "servers";

/** Whether a key is neither one of toolpipe's nor a slip of the pen for one. */
function isUnrelated(key: string, known: readonly string[]): boolean {
  return !known.some((each) => isSlipFor(key, each));
}

/** For a copy of a host's file. `mcp.json` is not among them, as many a config of toolpipe's own has that name. */
const BY_NAME: Record<string, string> = {
  "settings.json": "gemini-cli",
  "mcp-config.json": "copilot-cli",
  ".claude.json": "claude-code",
};

/** The hosts whose rules a file has. */
function hostsFor({ layout }: Entry, file: string, { mcp, tools }: Fields): string[] {
  if (layout === "codex") return ["codex-cli"];
  if (layout === "opencode") return ["opencode"];
  const hosts = hostsOf(file);
  return hosts.length > 0
    ? hosts
    : [BY_NAME[basename(file)] ?? (isRecord(mcp ?? tools) ? "gemini-cli" : [])].flat();
}

function serverOf(entry: Entry, file: string): Fields {
  const { layout, outer } = entry;
  const members: [string, unknown][] = [];
  for (const [key, value] of Object.entries({ ...outer, ...entry.fields })) {
    const name = Object.hasOwn(OWN_NAMES, key) ? (OWN_NAMES[key] as string) : key;
    // Codex CLI has settings for each tool under `tools`.
    const isHostsOwn = (name === "tools" || name === "transport") && isRecord(value);
    if (isHostsOwn || (name === "type" && value === "remote")) continue;
    // A host's `auth` is no slip of the pen for `oauth`.
    if (name === "auth" || isUnrelated(name, SERVER_KEYS)) continue;
    const inOwnForm = mapStrings(value, (text) => withOwnVariables(text, name, layout, file));
    if (name === "oauth")
      members.push(...oauthIn(entry, (text) => withOwnVariables(text, "headers", layout, file)));
    else if (name === "command" && Array.isArray(inOwnForm))
      members.push([name, inOwnForm[0]], ["args", inOwnForm.slice(1)]);
    else members.push([name, inOwnForm]);
  }
  const server = Object.fromEntries(members);
  const headers = moreHeaders(entry.fields);
  const handedOn = variablesAskedFor(entry)
    .filter((name) => Object.hasOwn(process.env, name))
    .map((name) => [name, `\${${name}}`]);
  return {
    ...server,
    ...(Object.keys(headers).length > 0 && { headers: { ...headers, ...(server.headers as Fields) } }),
    ...(handedOn.length > 0 && { env: { ...Object.fromEntries(handedOn), ...(server.env as Fields) } }),
  };
}

/** The OAuth settings that mean the same to toolpipe as to Claude Code, Gemini CLI and OpenCode. */
function oauthIn({ fields }: Entry, inOwnForm: (text: string) => string): [string, unknown][] {
  const { oauth, command } = fields;
  if (command !== undefined || (oauth !== false && !isRecord(oauth))) return [];
  if (oauth === false) return [["oauth", false]];
  const { clientId, clientSecret, scope, scopes = scope, callbackPort } = oauth;
  const { redirectUri = callbackPort && `http://localhost:${callbackPort}/callback` } = oauth;
  const settings = {
    ...(!!clientId && { clientId, clientSecret }),
    scopes,
    redirectUri: isRedirectUri(String(redirectUri)) && redirectUri,
  };
  return [
    ["oauth", mapStrings(Object.fromEntries(Object.entries(settings).filter(([, each]) => each)), inOwnForm)],
  ];
}

/** The headers that Codex CLI takes from variables, and those that Continue has among its options for requests. */
function moreHeaders({
  bearer_token_env_var: token,
  env_http_headers: variables,
  requestOptions,
}: Fields): Fields {
  const fromVariables = Object.entries(isRecord(variables) ? variables : {})
    // Codex CLI leaves such a header out if its variable is not set.
    .filter(([, variable]) => process.env[String(variable)])
    .map(([name, variable]) => [name, `\${${variable}}`]);
  const given = isRecord(requestOptions) && isRecord(requestOptions.headers) ? requestOptions.headers : {};
  return {
    ...(mapStrings(given, fromContinue) as Fields),
    ...Object.fromEntries(fromVariables),
    ...(typeof token === "string" && { Authorization: `Bearer \${${token}}` }),
  };
}

/** A host's text, with the variables that this host would fill in written as `${NAME}`, and all else as text. */
function withOwnVariables(text: string, key: string, layout: Entry["layout"], file: string): string {
  const asText = (): string => text.replace(/\$\{[^}]*\}/g, "$$$&");
  if (layout === "codex") return asText();
  if (layout === "opencode") return asText().replace(/(?<!\$)\{(?:env|file):[^}]*\}/g, "$$$&");
  if (layout === "continue") return fromContinue(text);
  if (basename(file) !== "settings.json") return text;
  // Gemini CLI and Qwen Code leave an unset `$NAME` in a command line as it is, where it may be a shell's.
  return text.replace(/\$([A-Za-z_]\w*)/g, (whole, name: string) =>
    key === "env" || key === "headers" || process.env[name] !== undefined ? `\${${name}}` : whole,
  );
}

function fromContinue(text: string): string {
  return text.replace(/\$\{\{\s*secrets\.(\w+)\s*\}\}/g, (_, name: string) => `\${${name}}`);
}
