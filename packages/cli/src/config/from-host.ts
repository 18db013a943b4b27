// Converts a host's own config file, such as Codex CLI's config.toml, to toolpipe's format, so that it can be
// passed to `--config`.
import { basename } from "node:path";
import type { Fields } from "@toolpipe/core/jsonrpc";
import { isRecord, mapStrings } from "@toolpipe/core/kit";
import { hasHostConfigName, hostsOf, projectFolders } from "../host-files/find.js";
import { isWithheldBy, requestedVariables } from "../host-files/inherited.js";
import { entriesIn, type HostServerEntry, isForProject } from "../host-files/servers.js";
import { isRedirectUri } from "../login/redirect-uri.js";
import { isTypoOf } from "../nearest.js";
import { MIDDLEWARE_NAMES } from "../proxy/built-in-middleware.js";
import type { ConfigDocument, ConfigPath } from "./document.js";
import { withRestrictions } from "./host-restrictions.js";
import { CONFIG_KEYS, SERVER_KEYS } from "./schema.js";

/** Maps the names that Codex CLI, OpenCode and Kilo use for a server's keys to toolpipe's names. */
const TOOLPIPE_KEY_NAMES: Record<string, string> = {
  environment: "env",
  http_headers: "headers",
  enabled_tools: "includeTools",
  disabled_tools: "excludeTools",
};

/**
 * The top-level keys that are never dropped as a host's. Middleware names are included, so that one written
 * outside `use` is reported as an error. `telemetry` is not, because Gemini CLI has a setting of that name.
 */
const TOOLPIPE_KEYS = [...CONFIG_KEYS, ...MIDDLEWARE_NAMES.filter((name) => name !== "telemetry")];

/**
 * Keys of toolpipe's that belong to the host in a file with a host-specific layout. For example, Codex CLI
 * has `profiles`, and Claude Code has `verbose`.
 */
const ALSO_HOST_KEYS = ["$schema", "mcpServers", "servers", "profiles", "verbose"];

/**
 * Drops the settings that only the host reads, and rewrites each server with toolpipe's keys and variable
 * syntax. A file in toolpipe's own format is returned unchanged, so that an unknown key in it is still an
 * error.
 */
export function fromHost(
  document: ConfigDocument,
  file: string,
  warn: (line: string) => void,
): ConfigDocument {
  const { value } = document;
  if (!isRecord(value)) return document;
  const folders = projectFolders();
  const all = entriesIn(value);
  const entries = all.filter((entry) => isForProject(entry, folders));
  const hasHostLayout =
    basename(file) === ".claude.json" ||
    all.some(({ layout, path }) => layout !== "mcpServers" || !isCommonLayout(path));
  const isSurelyHostFile = hasHostLayout || hasHostConfigName(file);
  // These top-level keys are taken for the host's own settings, and are dropped.
  const unrelated = Object.keys(value).filter((key) =>
    hasHostLayout
      ? !CONFIG_KEYS.includes(key) || ALSO_HOST_KEYS.includes(key)
      : isUnrelated(key, TOOLPIPE_KEYS),
  );
  if (!isSurelyHostFile && (entries.length === 0 || unrelated.length === 0)) return document;
  if (!isSurelyHostFile)
    warn(`${file}: these keys look like a host's own settings, and are ignored: ${unrelated.join(", ")}`);

  const byName = new Map(entries.map((entry) => [entry.name, entry]));
  const hostsByServer = new Map(entries.map((entry) => [entry.name, hostsFor(entry, file, value)]));
  const servers = Object.fromEntries(
    [...byName].map(([name, entry]) => [
      name,
      withRestrictions(toServerConfig(entry, file), entry, hostsByServer.get(name) ?? [], value, (line) =>
        warn(`${file}: ${line}`),
      ),
    ]),
  );
  const own = Object.fromEntries(Object.entries(value).filter(([key]) => !unrelated.includes(key)));
  const serversKey = isRecord(own.servers) ? "servers" : "mcpServers";
  function pathInFile(path: ConfigPath): ConfigPath {
    const [key, name, field, ...rest] = path;
    const entry = key === serversKey && byName.get(String(name));
    if (!entry) return path;
    const written = Object.keys(entry.fields).find((each) => TOOLPIPE_KEY_NAMES[each] === field) ?? field;
    return field === undefined ? entry.path : [...entry.path, written as PropertyKey, ...rest];
  }
  // Values among the servers that are not valid entries are kept, so that validation reports them with their
  // position.
  const given = own[serversKey] ?? {};
  return {
    value: { ...own, [serversKey]: isRecord(given) ? { ...given, ...servers } : given },
    placeOf: (path) => document.placeOf(pathInFile(path)),
    pathInFile,
    withholds: (name, ...variable) => isWithheldBy(hostsByServer.get(name) ?? [], ...variable, value),
  };
}

const isCommonLayout = ([key]: ConfigPath): boolean => key === "mcpServers" || key === "servers";

/** Whether a key is neither one of the `known` keys nor a typo for one. */
function isUnrelated(key: string, known: readonly string[]): boolean {
  return !known.some((each) => isTypoOf(key, each));
}

/**
 * The host that a file name belongs to, for a copy of a host's file in another folder. `mcp.json` is left
 * out, as many configs in toolpipe's own format have that name.
 */
const HOST_BY_FILE_NAME: Record<string, string> = {
  "settings.json": "gemini-cli",
  "mcp-config.json": "copilot-cli",
  ".claude.json": "claude-code",
};

/**
 * Returns the hosts whose rules apply to a server, judging by the file's layout, path and name. The last
 * resort is an object under `mcp` or `tools`, as Gemini CLI's settings have.
 */
function hostsFor({ layout }: HostServerEntry, file: string, { mcp, tools }: Fields): string[] {
  if (layout === "codex") return ["codex-cli"];
  if (layout === "opencode") return ["opencode"];
  const hosts = hostsOf(file);
  return hosts.length > 0
    ? hosts
    : [HOST_BY_FILE_NAME[basename(file)] ?? (isRecord(mcp ?? tools) ? "gemini-cli" : [])].flat();
}

/**
 * Rewrites one server's entry with toolpipe's keys and variable syntax, and drops the keys that only the host
 * reads.
 */
function toServerConfig(entry: HostServerEntry, file: string): Fields {
  const { layout, outer } = entry;
  const members: [string, unknown][] = [];
  for (const [key, value] of Object.entries({ ...outer, ...entry.fields })) {
    const name = Object.hasOwn(TOOLPIPE_KEY_NAMES, key) ? (TOOLPIPE_KEY_NAMES[key] as string) : key;
    // An object under `tools` is Codex CLI's settings for each tool, and one under `transport` is Cline
    // CLI's. OpenCode's type "remote" names no transport.
    const isForHostOnly = (name === "tools" || name === "transport") && isRecord(value);
    if (isForHostOnly || (name === "type" && value === "remote")) continue;
    // A host's `auth` key is dropped explicitly, because it would otherwise count as a typo for `oauth`.
    if (name === "auth" || isUnrelated(name, SERVER_KEYS)) continue;
    const converted = mapStrings(value, (text) => withToolpipeVariables(text, name, layout, file));
    if (name === "oauth")
      members.push(...oauthIn(entry, (text) => withToolpipeVariables(text, "headers", layout, file)));
    else if (name === "command" && Array.isArray(converted))
      members.push([name, converted[0]], ["args", converted.slice(1)]);
    else members.push([name, converted]);
  }
  const server = Object.fromEntries(members);
  const headers = moreHeaders(entry.fields);
  const inherited = requestedVariables(entry)
    .filter((name) => Object.hasOwn(process.env, name))
    .map((name) => [name, `\${${name}}`]);
  return {
    ...server,
    ...(Object.keys(headers).length > 0 && { headers: { ...headers, ...(server.headers as Fields) } }),
    ...(inherited.length > 0 && { env: { ...Object.fromEntries(inherited), ...(server.env as Fields) } }),
  };
}

/**
 * Returns the `oauth` member, with the settings that mean the same to toolpipe as to Claude Code, Gemini CLI
 * and OpenCode.
 */
function oauthIn({ fields }: HostServerEntry, converted: (text: string) => string): [string, unknown][] {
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
    ["oauth", mapStrings(Object.fromEntries(Object.entries(settings).filter(([, each]) => each)), converted)],
  ];
}

/**
 * Returns the headers that Codex CLI takes from environment variables, and those in Continue's
 * `requestOptions`.
 */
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
    ...(mapStrings(given, withContinueSecretsAsVariables) as Fields),
    ...Object.fromEntries(fromVariables),
    ...(typeof token === "string" && { Authorization: `Bearer \${${token}}` }),
  };
}

/**
 * Rewrites the variables that the host would expand in a string as toolpipe's `${NAME}`. A `${…}` that the
 * host would not expand is escaped as `$${…}`. `key` is the server's key that holds the string.
 */
function withToolpipeVariables(
  text: string,
  key: string,
  layout: HostServerEntry["layout"],
  file: string,
): string {
  const escaped = (): string => text.replace(/\$\{[^}]*\}/g, "$$$&");
  if (layout === "codex") return escaped();
  if (layout === "opencode") return escaped().replace(/(?<!\$)\{(?:env|file):[^}]*\}/g, "$$$&");
  if (layout === "continue") return withContinueSecretsAsVariables(text);
  if (basename(file) !== "settings.json") return text;
  // Gemini CLI and Qwen Code also expand `$NAME`. In a command line they leave an unset one as it is, since
  // it may be meant for a shell.
  return text.replace(/\$([A-Za-z_]\w*)/g, (whole, name: string) =>
    key === "env" || key === "headers" || process.env[name] !== undefined ? `\${${name}}` : whole,
  );
}

function withContinueSecretsAsVariables(text: string): string {
  return text.replace(/\$\{\{\s*secrets\.(\w+)\s*\}\}/g, (_, name: string) => `\${${name}}`);
}
