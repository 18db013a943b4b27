import type { Pipeline } from "@toolpipe/core";
import { MESSAGE_BYTES_RANGE, type Target } from "@toolpipe/proxy/kit";
import { type Flags, wholeNumber } from "../arguments.js";
import type { Config } from "../config/schema.js";
import { pathFrom } from "../paths.js";
import { FILE_BYTES } from "../record/format.js";
import { targetOf } from "../target.js";
import { UsageError } from "../usage-error.js";

/** The config file with the command line laid over it. */
export interface Settings extends Omit<Config, "use" | "http"> {
  targets: Target[];
  /** Whether tools are named `SERVER__NAME`. */
  prefixNames: boolean;
  use: NonNullable<Config["use"]>;
  pipeline?: Pipeline;
  /** The absolute path of the config. */
  configFile?: string;
  http?: HttpSettings;
}

export interface HttpSettings extends NonNullable<Config["http"]> {
  port: number;
  listen: string;
}

export async function settingsOf(flags: Flags): Promise<Settings> {
  const target = targetOf(flags);
  const loaded = flags.config
    ? await (await import("../config/load.js")).loadConfig(flags.config)
    : undefined;
  const { config = {}, targets = [], prefixNames = false, pipeline } = loaded ?? {};
  if (target && targets.length > 0) {
    throw new UsageError(`${flags.config} names servers, and so does the command line; keep one of the two`);
  }
  if (!target && targets.length === 0) {
    throw new UsageError('Name a server: -- COMMAND ARGS, --url URL, or "mcpServers" in a --config file');
  }
  const port = wholeNumber(flags, "port", [0, 65_535]) ?? config.http?.port;
  if (port === undefined && (flags.listen || config.http)) throw new UsageError("Serving HTTP needs --port");
  const { listen = "127.0.0.1", token = process.env.TOOLPIPE_TOKEN || undefined } = config.http ?? {};
  return {
    ...config,
    targets: target ? [target] : targets,
    prefixNames,
    use: [...(config.use ?? []), ...(flags.use ?? []).flatMap((names) => names.split(","))],
    pipeline,
    configFile: flags.config && pathFrom(process.cwd(), flags.config),
    host: flags.host ?? config.host,
    metaTools: config.metaTools || flags["meta-tools"],
    verbose: flags.verbose ?? config.verbose,
    log: flags.log ? pathFrom(process.cwd(), flags.log) : config.log,
    record: flags.record ? pathFrom(process.cwd(), flags.record) : config.record,
    maxFileBytes:
      wholeNumber(flags, "max-file-bytes", [FILE_BYTES.least, FILE_BYTES.most]) ?? config.maxFileBytes,
    maxMessageBytes: wholeNumber(flags, "max-message-bytes", MESSAGE_BYTES_RANGE) ?? config.maxMessageBytes,
    http: port === undefined ? undefined : { ...config.http, port, listen: flags.listen ?? listen, token },
  };
}

export function hasDefaultStages({ use, host }: Settings): boolean {
  return !use.includes("none") || use.includes("hosts") || host !== undefined;
}
