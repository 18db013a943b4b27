// The options of `createProxy`: their types, their validation and their defaults.

import type { Pipeline, Rule } from "@toolpipe/core";
import { check } from "@toolpipe/core/internal";
import { atLeast, checkOptions, isRecord, rules } from "@toolpipe/core/kit";
import { secretFilterFor } from "./child/environment.js";
import { MAX_MESSAGE_BYTES, MESSAGE_BYTES_RANGE } from "./limits.js";
import { type Log, logToStderr, messageOf } from "./log.js";
import { type ServerOptions, type ServerTarget, targetsOf } from "./targets.js";
import type { WireFault } from "./wire/faults.js";

/**
 * One pipeline for all connections, or a function that creates a pipeline for each connection. The function
 * gets a `sessionId` only for HTTP sessions, and is called once for all stateless HTTP callers together.
 */
export type Stages = Pipeline | ((sessionId?: string) => Pipeline);

/** Options for serving Streamable HTTP through `McpProxy.handle`. */
export interface HttpOptions {
  /**
   * The bearer token that clients must send, for a proxy with no authentication of your own in front of it.
   * By default no token is required.
   */
  token?: string;
  /**
   * The host names by which clients reach the proxy, besides `localhost`. If this is given, the `Host` header
   * of every request is checked. Otherwise it is checked only for requests that arrive over loopback with no
   * `authInfo`, since a web page could send those.
   */
  allowedHosts?: readonly string[];
  /**
   * The web pages that may call the proxy, which get CORS headers. For CORS, a whole origin
   * (`https://app.example`) must match exactly, and a bare host name matches with any scheme and port. By
   * default, a request with an `Origin` other than localhost is refused.
   */
  allowedOrigins?: readonly string[];
  /**
   * The most sessions that may be open at once, and separately the most stateless callers that have server
   * processes of their own. A further one replaces the one that has been idle longest, or gets HTTP 503 if
   * none is idle. Default: 64.
   */
  maxSessions?: number;
  /**
   * How many seconds a session, or a stateless caller, may have no request or stream open before it is ended
   * and its servers are stopped. Default: 1,800.
   */
  idleSeconds?: number;
}

export interface ProxyOptions {
  /**
   * The servers by name, as under `mcpServers` in a host's config. Variables such as `${VAR}` are not filled
   * in. With several servers, tools and prompts are named `SERVER__NAME`.
   */
  servers: Record<string, ServerOptions>;
  /**
   * Uses names of the form `SERVER__NAME` for a single server too, so that they stay the same when more
   * servers are added. Default: `false`.
   */
  prefixNames?: boolean;
  /**
   * The pipeline that messages pass through, or a promise of it. While a promise is pending, `serveStdio`
   * already starts the servers. By default there is no middleware, and messages pass unchanged.
   */
  pipeline?: Stages | Promise<Stages>;
  /**
   * Receives the proxy's log lines, and the servers' stderr as `[NAME] line`. By default they go to stderr.
   */
  log?: Log;
  http?: HttpOptions;
  /** The default for the servers that have no `inheritEnv` of their own. */
  inheritEnv?: boolean;
  /**
   * How many times in a row a server process that dies is restarted. The pause starts at 0.1 s and doubles,
   * up to 5 s. The count is reset by a result for a tool call, or after 30 s with no failure. A remote server
   * is retried without limit, unless this is 0. A server that ends before its first result is not restarted.
   * Default: 5.
   */
  maxRestarts?: number;
  /**
   * The largest message, in bytes, from 1 KiB to 500 MiB. A larger one fails only the request that it belongs
   * to. Default: 256 MiB.
   */
  maxMessageBytes?: number;
  /**
   * Set this if no middleware changes a message in place. The proxy then doesn't parse each message a second
   * time to check for that. Default: `false` if there is a `pipeline`.
   */
  trustStages?: boolean;
  /** Called with the `clientInfo` of each `initialize` request, and of each stateless request. */
  onClient?(clientInfo: { name: string }): void;
  /** Called each time that a server's output was invalid, and had to be fixed or dropped. */
  onWireFault?(event: { server: string; fault: WireFault }): void;
}

/** The options after validation, with defaults filled in. The callbacks among them never throw. */
export interface ResolvedProxyOptions
  extends Pick<ProxyOptions, "pipeline" | "onClient" | "onWireFault">,
    Required<Pick<ProxyOptions, "log" | "prefixNames" | "maxRestarts" | "maxMessageBytes" | "trustStages">> {
  targets: ServerTarget[];
  http: HttpOptions & Required<Pick<HttpOptions, "maxSessions" | "idleSeconds">>;
}

const [MIN_BYTES, MAX_BYTES] = MESSAGE_BYTES_RANGE;
/** `setTimeout` accepts no delay over 2^31 ms, which is a little more than this. */
const MAX_IDLE_SECONDS = 2_000_000;

const object: Rule = { takes: "an object", test: isRecord };
const names: Rule = {
  takes: "an array of names",
  test: (value) => Array.isArray(value) && value.every(rules.name.test),
};

const RULES: Record<keyof ProxyOptions, Rule> = {
  servers: object,
  prefixNames: rules.boolean,
  pipeline: {
    takes: "a pipeline, such as pipeline([…]) or forHost(), or a function that makes one",
    test: (value) =>
      typeof value === "function" ||
      value instanceof Promise ||
      (isRecord(value) && typeof value.wrapTransport === "function"),
  },
  log: rules.function,
  http: object,
  inheritEnv: rules.boolean,
  maxRestarts: atLeast(0),
  maxMessageBytes: {
    takes: `a whole number from ${MIN_BYTES} to ${MAX_BYTES}`,
    test: (value) => atLeast(MIN_BYTES).test(value) && (value as number) <= MAX_BYTES,
  },
  trustStages: rules.boolean,
  onClient: rules.function,
  onWireFault: rules.function,
};

const HTTP_RULES: Record<keyof HttpOptions, Rule> = {
  token: rules.name,
  allowedHosts: names,
  allowedOrigins: names,
  maxSessions: atLeast(1),
  idleSeconds: {
    takes: `a number above 0, up to ${MAX_IDLE_SECONDS}`,
    test: (value) => typeof value === "number" && value > 0 && value <= MAX_IDLE_SECONDS,
  },
};

/** Validates the options, fills in defaults, and withholds from each server the others' secrets. */
export function resolveOptions(options: ProxyOptions): ResolvedProxyOptions {
  const { servers, http = {}, inheritEnv, ...rest } = checkOptions("createProxy", options, RULES);
  check("createProxy", 'option "servers"', servers, object);
  const enabled = targetsOf(servers);
  const withoutOthersSecrets = secretFilterFor([
    ...Object.entries(servers).map(([server, given]) => ({
      server,
      // The settings' strings are searched for secrets, so a `URL` becomes one, and the provider is left out.
      settings: { ...given, authProvider: undefined, url: given.url?.toString() },
    })),
    { settings: http },
  ]);
  const targets = enabled.map((target) =>
    "command" in target
      ? withoutOthersSecrets({ ...target, inheritEnv: target.inheritEnv ?? inheritEnv })
      : target,
  );
  if (targets.length === 0) throw new TypeError('createProxy: option "servers" has no enabled server');
  const log = guarded(rest.log ?? logToStderr, (_error, line) => logToStderr(line));
  return {
    maxRestarts: 5,
    maxMessageBytes: MAX_MESSAGE_BYTES,
    trustStages: !rest.pipeline,
    ...rest,
    targets,
    prefixNames: targets.length > 1 || !!rest.prefixNames,
    http: { maxSessions: 64, idleSeconds: 1800, ...checkOptions("createProxy: http", http, HTTP_RULES) },
    log,
    onClient: guarded(rest.onClient, (error) => log(messageOf(error))),
    onWireFault: guarded(rest.onWireFault, (error) => logToStderr(`onWireFault failed: ${messageOf(error)}`)),
  };
}

/** Wraps a user's callback so that its exceptions go to `onError`, and never fail a request. */
function guarded<Event>(
  callback: ((event: Event) => void) | undefined,
  onError: (error: unknown, event: Event) => void,
): (event: Event) => void {
  return (event) => {
    try {
      callback?.(event);
    } catch (error) {
      onError(error, event);
    }
  };
}
