import type { Pipeline, Rule } from "@toolpipe/core";
import { check } from "@toolpipe/core/internal";
import { atLeast, checkOptions, isRecord, rules } from "@toolpipe/core/kit";
import { secretKeeper } from "./child/environment.js";
import { MAX_MESSAGE_BYTES, MESSAGE_BYTES_RANGE } from "./limits.js";
import { type Log, logToStderr, messageOf } from "./log.js";
import { type ServerOptions, type Target, targetsOf } from "./targets.js";
import type { WireFault } from "./wire/faults.js";

/** One pipeline for all connections, or a function that makes that of each. Only HTTP sessions have an id. */
export type Stages = Pipeline | ((sessionId?: string) => Pipeline);

export interface HttpOptions {
  /** The bearer token that clients must send, where no auth of yours stands in front. */
  token?: string;
  /** The names by which clients reach the proxy, beside `localhost`. */
  allowedHosts?: readonly string[];
  /** The origins or host names of the web pages that may call it. They get CORS headers. */
  allowedOrigins?: readonly string[];
  /** How many sessions, and how many stateless callers, have servers of their own. A further one replaces the longest idle one. 64. */
  maxSessions?: number;
  /** How long a session may have no request or stream open. 1,800. */
  idleSeconds?: number;
}

export interface ProxyOptions {
  /** As under `mcpServers` in a host's config. The tools of several are named `SERVER__NAME`. */
  servers: Record<string, ServerOptions>;
  /** Names the tools of a single server so too, for a set of servers that may be more another time. */
  prefixNames?: boolean;
  /** No stages by default. While a promise is pending, `serveStdio` already starts the servers. */
  pipeline?: Stages | Promise<Stages>;
  /** Takes the proxy's lines and the servers' stderr. They go to stderr by default. */
  log?: Log;
  http?: HttpOptions;
  /** What a server that doesn't say has for `inheritEnv`. */
  inheritEnv?: boolean;
  /** How often in a row a server that dies is started again. 5. */
  maxRestarts?: number;
  /** A larger message fails its call. 256 MiB. */
  maxMessageBytes?: number;
  /** Promises that no stage changes a message in place, which spares reading each a second time to see. */
  trustStages?: boolean;
  /** Told of the client that each handshake or stateless request names. */
  onClient?(clientInfo: { name: string }): void;
  /** Told each time that something a server has sent had to be mended or left out. */
  onWireFault?(event: { server: string; fault: WireFault }): void;
}

/** The options, checked and with their defaults. The callbacks among them never throw. */
export interface Settings
  extends Pick<ProxyOptions, "pipeline" | "onClient" | "onWireFault">,
    Required<Pick<ProxyOptions, "log" | "prefixNames" | "maxRestarts" | "maxMessageBytes" | "trustStages">> {
  targets: Target[];
  http: HttpOptions & Required<Pick<HttpOptions, "maxSessions" | "idleSeconds">>;
}

const [LEAST_BYTES, MOST_BYTES] = MESSAGE_BYTES_RANGE;
/** A timer takes no longer delay. */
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
    takes: `a whole number from ${LEAST_BYTES} to ${MOST_BYTES}`,
    test: (value) => atLeast(LEAST_BYTES).test(value) && (value as number) <= MOST_BYTES,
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

export function settingsOf(options: ProxyOptions): Settings {
  const { servers, http = {}, inheritEnv, ...rest } = checkOptions("createProxy", options, RULES);
  check("createProxy", 'option "servers"', servers, object);
  const switchedOn = targetsOf(servers);
  const withOwnSecrets = secretKeeper([
    ...Object.entries(servers).map(([server, given]) => ({
      server,
      settings: { ...given, authProvider: undefined, url: given.url?.toString() },
    })),
    { settings: http },
  ]);
  const targets = switchedOn.map((target) =>
    "command" in target ? withOwnSecrets({ ...target, inheritEnv: target.inheritEnv ?? inheritEnv }) : target,
  );
  if (targets.length === 0)
    throw new TypeError('createProxy: option "servers" has no server that is switched on');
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

/** Makes a user's callback safe to call. Its failure must not cost a call, so that goes to `onError`. */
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
