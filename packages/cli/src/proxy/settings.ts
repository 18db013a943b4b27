import type { Pipeline } from "@toolpipe/core";
import { type Flags, wholeNumber } from "../arguments.js";
import type { Config } from "../config/schema.js";
import { MAX_MESSAGE_BYTES, MESSAGE_BYTES_RANGE } from "../limits.js";
import { UsageError } from "../log.js";
import { type Target, targetOf } from "../target.js";

/** The config file with the command line laid over it. */
export interface Settings
  extends Pick<Config, "host" | "profiles" | "resize" | "metaTools" | "store" | "verbose"> {
  targets: Target[];
  use: NonNullable<Config["use"]>;
  pipeline?: Pipeline;
  maxMessageBytes: number;
  http?: HttpSettings;
}

export interface HttpSettings extends NonNullable<Config["http"]> {
  port: number;
  listen: string;
  maxSessions: number;
  idleSeconds: number;
}

const httpDefaults = { listen: "127.0.0.1", maxSessions: 64, idleSeconds: 1800 };

export async function settingsOf(flags: Flags): Promise<Settings> {
  const target = targetOf(flags);
  const loaded = flags.config
    ? await (await import("../config/load.js")).loadConfig(flags.config)
    : undefined;
  const { config = {}, targets = [], pipeline } = loaded ?? {};
  if (target && targets.length > 0) {
    throw new UsageError(`${flags.config} names servers, and so does the command line; keep one of the two`);
  }
  if (!target && targets.length === 0) {
    throw new UsageError('Name a server: -- COMMAND ARGS, --url URL, or "mcpServers" in a --config file');
  }
  const port = wholeNumber(flags, "port", [0, 65_535]) ?? config.http?.port;
  if (port === undefined && (flags.listen || config.http)) throw new UsageError("Serving HTTP needs --port");
  const http = { ...httpDefaults, ...config.http };
  const token = http.token ?? (process.env.TOOLPIPE_TOKEN || undefined);
  return {
    targets: target ? [target] : targets,
    use: [...(config.use ?? []), ...(flags.use ?? []).flatMap((names) => names.split(","))],
    pipeline,
    host: flags.host ?? config.host,
    profiles: config.profiles,
    resize: config.resize,
    metaTools: config.metaTools || flags["meta-tools"],
    store: config.store,
    verbose: flags.verbose ?? config.verbose,
    maxMessageBytes:
      wholeNumber(flags, "max-message-bytes", MESSAGE_BYTES_RANGE) ??
      config.maxMessageBytes ??
      MAX_MESSAGE_BYTES,
    http: port === undefined ? undefined : { ...http, port, listen: flags.listen ?? http.listen, token },
  };
}
