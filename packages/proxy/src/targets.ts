import type { Rule } from "@toolpipe/core";
import { checkOptions, globMatcher, isRecord, omit, oneOf, rules } from "@toolpipe/core/kit";
import { isOAuthProvider, type OAuthProvider, type TokenSource } from "./auth/provider.js";

/** A server as hosts write it under `mcpServers`. */
export interface ServerOptions {
  /** The program to start. No shell is involved. */
  command?: string;
  args?: readonly string[];
  /** Added to what it inherits. */
  env?: Record<string, string>;
  cwd?: string;
  /**
   * By default it inherits all but the other servers' secrets. `true` hands those on too, and `false` only the few
   * variables that any program needs, such as `PATH` and `HOME`.
   */
  inheritEnv?: boolean;
  /** `"inherit"` passes its stderr on to this process's, byte for byte. By default its lines go to `log`, under its name. */
  stderr?: "log" | "inherit";
  /** A Streamable HTTP or SSE server. */
  url?: string | URL;
  headers?: Record<string, string>;
  /** An `OAuthClientProvider` of either SDK, or an `AuthProvider` of v2. An `Authorization` header takes its place. */
  authProvider?: OAuthProvider | TokenSource;
  /** `"sse"`, or a name for Streamable HTTP such as `"http"`. By default both are tried. */
  type?: string;
  /** One process or remote session behind all sessions, instead of one for each. */
  shared?: boolean;
  disabled?: boolean;
  /** The only tools to offer, by the server's own names or globs for them. An empty list filters nothing. */
  includeTools?: readonly string[];
  /** Tools to hide. */
  excludeTools?: readonly string[];
}

type Filter = Pick<ServerOptions, "includeTools" | "excludeTools">;

/** A server to start. Its `name` is all that logs and errors say of it: arguments may hold secrets. */
export interface Command
  extends Pick<ServerOptions, "env" | "cwd" | "inheritEnv" | "stderr" | "shared">,
    Filter {
  name: string;
  command: string;
  args: readonly string[];
}

/** A server to reach. With no `type`, Streamable HTTP is tried and then SSE. */
export interface Address extends Pick<ServerOptions, "shared" | "authProvider">, Filter {
  name: string;
  url: URL;
  headers: Record<string, string>;
  type?: "http" | "sse";
}

export type Target = Command | Address;

/** Other hosts' names for the same things. */
interface Aliases {
  httpUrl?: string;
  serverUrl?: string;
  transport?: string;
  transportType?: string;
  enabled?: boolean;
  tools?: readonly string[];
  disabledTools?: readonly string[];
}

/** Keys that hosts keep beside those that toolpipe reads. They may stay in a pasted block. */
export const HOSTS_OWN_KEYS: readonly string[] =
  "name description timeout trust autoApprove alwaysAllow source gallery version dev watchPaths".split(" ");

export const TRANSPORT_NAMES: readonly string[] =
  "stdio local http streamable-http streamableHttp streamable_http sse".split(" ");

const isText = (value: unknown): boolean => typeof value === "string";
const urlRule: Rule = { takes: "a URL", test: (value) => isText(value) || value instanceof URL };
const transportRule = oneOf(...TRANSPORT_NAMES);
const toolNames: Rule = {
  takes: "an array of tools' names",
  test: (value) => Array.isArray(value) && rules.globs.test(value),
};
/** These may hold secrets, which an error must not show, so they are checked apart. */
const secret: Rule = { takes: "anything", test: () => true };

const RULES: Record<keyof (ServerOptions & Aliases), Rule> = {
  command: rules.name,
  args: secret,
  env: secret,
  cwd: rules.name,
  inheritEnv: rules.boolean,
  stderr: oneOf("log", "inherit"),
  url: urlRule,
  httpUrl: urlRule,
  serverUrl: urlRule,
  headers: secret,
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

/** A fault in one server's entry. */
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

/** What the names of a server's tools start with, in the characters that every host takes. */
export function prefixOf(server: string): string {
  return server.replace(/[^\w-]+/g, "_") + SEPARATOR;
}

/** The servers that are switched on, checked. No error repeats an argument, a URL or a header's value. */
export function targetsOf(servers: Record<string, ServerOptions>): Target[] {
  const entries = Object.entries(servers)
    .map(([name, server]) => [name, checked(name, server)] as const)
    .filter(([, { disabled, enabled }]) => !disabled && enabled !== false);
  return entries.map(([name, server]) => {
    const [rival] =
      entries.find(([other]) => other !== name && prefixOf(name).startsWith(prefixOf(other))) ?? [];
    if (rival === undefined) return { ...targetOf(name, server), ...filterOf(name, server) };
    throw new ServerError(
      name,
      `its tools' names (NAME${SEPARATOR}tool) can't be told from those of "${rival}"; rename one`,
    );
  });
}

function checked(name: string, server: ServerOptions): ServerOptions & Aliases {
  const ours = isRecord(server) ? HOSTS_OWN_KEYS.reduce((rest, key) => omit(rest, key), server) : server;
  return checkOptions<ServerOptions & Aliases>(`createProxy: server "${name}"`, ours, RULES);
}

function targetOf(name: string, server: ServerOptions & Aliases): Target {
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

function filterOf(name: string, server: ServerOptions & Aliases): Filter {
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
