// Validates the entries of the option `servers`, and turns each into a `ServerTarget`: a command to start, or
// a URL to connect to.

import type { Rule } from "@toolpipe/core";
import { checkOptions, globMatcher, isRecord, omit, oneOf, rules } from "@toolpipe/core/kit";
import { isOAuthProvider, type OAuthProvider, type TokenSource } from "./auth/provider.js";

/** A server's entry, as hosts write it under `mcpServers`. Give either `command` or `url`. */
export interface ServerOptions {
  /** The program to start. No shell is involved. */
  command?: string;
  /** The arguments for `command`. */
  args?: readonly string[];
  /** Environment variables to add to those that the server inherits. */
  env?: Record<string, string>;
  /** The server's working directory. By default it is the proxy's. */
  cwd?: string;
  /**
   * Which of the proxy's environment variables the server inherits. By default it gets all but the secrets of
   * other servers and of the proxy. With `true` it gets those too, and with `false` only the few variables
   * that any program needs, such as `PATH` and `HOME`. `TOOLPIPE_TOKEN` is never inherited. This is not a
   * sandbox, since all servers run as the same user.
   */
  inheritEnv?: boolean;
  /**
   * `"inherit"` copies the server's stderr to this process's, byte for byte. By default (`"log"`) its lines
   * go to `log`, as `[NAME] line`.
   */
  stderr?: "log" | "inherit";
  /**
   * The URL of a Streamable HTTP or SSE server. Requests follow `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`.
   */
  url?: string | URL;
  /** HTTP headers to send with every request to `url`. */
  headers?: Record<string, string>;
  /**
   * Provides tokens for `url`: an `OAuthClientProvider` of SDK v1 or v2, or an `AuthProvider` of v2. All
   * sessions share its token, and a request whose token is refused is sent once more with a new one. It is
   * ignored if `headers` has an `Authorization` header.
   */
  authProvider?: OAuthProvider | TokenSource;
  /**
   * `"sse"`, or a name for Streamable HTTP such as `"http"`. By default Streamable HTTP is tried, then SSE.
   */
  type?: string;
  /**
   * Uses one process or remote session for all sessions, instead of one for each. Stateless callers share a
   * second one. Use it only for a server that keeps no state for its client: with a shared browser, everyone
   * would see the same pages. Default: `false`.
   */
  shared?: boolean;
  /** Leaves the server out. Default: `false`. */
  disabled?: boolean;
  /** The only tools to offer, by the server's own names or globs for them. An empty list filters nothing. */
  includeTools?: readonly string[];
  /** The tools to hide, by the server's own names or globs for them. */
  excludeTools?: readonly string[];
}

type Filter = Pick<ServerOptions, "includeTools" | "excludeTools">;

/**
 * A server that runs as a child process. Logs and errors refer to it by `name`, because its arguments may
 * contain secrets.
 */
export interface CommandTarget
  extends Pick<ServerOptions, "env" | "cwd" | "inheritEnv" | "stderr" | "shared">,
    Filter {
  name: string;
  command: string;
  args: readonly string[];
}

/** A remote server. With no `type`, Streamable HTTP is tried and then SSE. */
export interface RemoteTarget extends Pick<ServerOptions, "shared" | "authProvider">, Filter {
  name: string;
  url: URL;
  headers: Record<string, string>;
  type?: "http" | "sse";
}

/** A validated server entry. */
export type ServerTarget = CommandTarget | RemoteTarget;

/** The names that some hosts' configs use for the same options. */
interface ServerOptionAliases {
  httpUrl?: string;
  serverUrl?: string;
  transport?: string;
  transportType?: string;
  enabled?: boolean;
  tools?: readonly string[];
  disabledTools?: readonly string[];
}

/**
 * Keys of a server's entry that only hosts read. They are ignored, so that an entry can be pasted as it is.
 */
export const HOST_ONLY_KEYS: readonly string[] =
  "name description timeout trust autoApprove alwaysAllow source gallery version dev watchPaths".split(" ");

/** The values that a server's `type` may have. */
export const TRANSPORT_NAMES: readonly string[] =
  "stdio local http streamable-http streamableHttp streamable_http sse".split(" ");

const isText = (value: unknown): boolean => typeof value === "string";
const urlRule: Rule = { takes: "a URL", test: (value) => isText(value) || value instanceof URL };
const transportRule = oneOf(...TRANSPORT_NAMES);
const toolNames: Rule = {
  takes: "an array of tools' names",
  test: (value) => Array.isArray(value) && rules.globs.test(value),
};
/** For options that may contain secrets. The usual error would show the value, so `targetOf` checks these. */
const checkedSeparately: Rule = { takes: "anything", test: () => true };

const RULES: Record<keyof (ServerOptions & ServerOptionAliases), Rule> = {
  command: rules.name,
  args: checkedSeparately,
  env: checkedSeparately,
  cwd: rules.name,
  inheritEnv: rules.boolean,
  stderr: oneOf("log", "inherit"),
  url: urlRule,
  httpUrl: urlRule,
  serverUrl: urlRule,
  headers: checkedSeparately,
  authProvider: {
    takes: "an OAuthClientProvider or an AuthProvider of the SDK",
    test: (value) => isOAuthProvider(value) || (isRecord(value) && typeof value.token === "function"),
  },
  type: transportRule,
  transport: transportRule,
  transportType: transportRule,
  shared: rules.boolean,
  disabled: rules.boolean,
  enabled: rules.boolean,
  includeTools: toolNames,
  tools: toolNames,
  excludeTools: toolNames,
  disabledTools: toolNames,
};

/** An invalid entry in `servers`. `fault` says what is wrong, without the server's name. */
export class ServerError extends TypeError {
  readonly server: string;
  readonly fault: string;

  constructor(server: string, fault: string) {
    super(`createProxy: server "${server}": ${fault}`);
    this.server = server;
    this.fault = fault;
  }
}

const SEPARATOR = "__";

/**
 * Returns the prefix of a server's tool names, such as `files__`. Characters that some hosts reject become
 * `_`.
 */
export function prefixOf(server: string): string {
  return server.replace(/[^\w-]+/g, "_") + SEPARATOR;
}

/**
 * Validates the servers' entries, and returns those that are enabled. No error shows an argument, a URL or a
 * header's value, since those may contain secrets.
 */
export function targetsOf(servers: Record<string, ServerOptions>): ServerTarget[] {
  const entries = Object.entries(servers)
    .map(([name, server]) => [name, checked(name, server)] as const)
    .filter(([, { disabled, enabled }]) => !disabled && enabled !== false);
  return entries.map(([name, server]) => {
    const [conflicting] =
      entries.find(([other]) => other !== name && prefixOf(name).startsWith(prefixOf(other))) ?? [];
    if (conflicting === undefined) return { ...targetOf(name, server), ...filterOf(name, server) };
    throw new ServerError(
      name,
      `its tools' names (NAME${SEPARATOR}tool) could be confused with those of "${conflicting}"; rename one`,
    );
  });
}

function checked(name: string, server: ServerOptions): ServerOptions & ServerOptionAliases {
  const withoutHostKeys = isRecord(server)
    ? HOST_ONLY_KEYS.reduce((rest, key) => omit(rest, key), server)
    : server;
  return checkOptions<ServerOptions & ServerOptionAliases>(
    `createProxy: server "${name}"`,
    withoutHostKeys,
    RULES,
  );
}

function targetOf(name: string, server: ServerOptions & ServerOptionAliases): ServerTarget {
  const { command, args = [], env, cwd, inheritEnv, stderr, shared, headers = {}, authProvider } = server;
  const url = server.url ?? server.httpUrl ?? server.serverUrl;
  if (command && url) throw new ServerError(name, 'give "command" or "url", not both');
  if (!Array.isArray(args) || !args.every(isText))
    throw new ServerError(name, '"args" takes an array of strings');
  for (const [key, value] of Object.entries({ env: env ?? {}, headers })) {
    if (
      !isRecord(value) ||
      !Object.values(value).every((each) => isText(each) || (key === "env" && each === undefined))
    )
      throw new ServerError(name, `"${key}" takes an object of strings`);
  }
  if (command && authProvider) throw new ServerError(name, '"authProvider" needs a "url"');
  if (command) return { name, command, args, env, cwd, inheritEnv, stderr, shared };
  if (!url) throw new ServerError(name, 'give "command" or "url"');
  const fault = faultInAddress(String(url), headers);
  if (fault) throw new ServerError(name, fault);
  const type = server.type ?? server.transport ?? server.transportType;
  return {
    name,
    url: new URL(url),
    headers,
    ...(authProvider && { authProvider }),
    type: type ? (type === "sse" ? "sse" : "http") : undefined,
    shared,
  };
}

function filterOf(name: string, server: ServerOptions & ServerOptionAliases): Filter {
  const { includeTools = [], tools = [], excludeTools = [], disabledTools = [] } = server;
  const [allow, second] = [includeTools, tools].filter((names) => names.length > 0 && !names.includes("*"));
  if (second) throw new ServerError(name, 'give "includeTools" or "tools", not both');
  const deny = [...excludeTools, ...disabledTools];
  try {
    globMatcher([...(allow ?? []), ...deny]);
  } catch (error) {
    throw new ServerError(name, (error as Error).message);
  }
  return { ...(allow && { includeTools: allow }), ...(deny.length > 0 && { excludeTools: deny }) };
}

function faultInAddress(text: string, headers: Record<string, string>): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    return "A server's URL must be a valid one that starts with http:// or https://";
  if (url.username || url.password)
    return "A server's URL can't hold a user or a password; send an Authorization header";
  for (const [name, value] of Object.entries(headers)) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) return "A header's name is not a valid one";
    if (/[^\t -~\x80-\xff]/.test(value))
      return `The header ${name} has a line break or another character that HTTP can't carry`;
  }
  return undefined;
}
