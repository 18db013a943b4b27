// Works out what `toolpipe proxy` and `toolpipe check` run with, from the flags, the config and the user's
// settings.

import { dirname } from "node:path";
import type { Pipeline } from "@toolpipe/core";
import { MESSAGE_BYTES_RANGE, type ServerTarget } from "@toolpipe/proxy/kit";
import { type Flags, wholeNumber } from "../arguments.js";
import type { Config } from "../config/schema.js";
import { namedIn, type Use, useOfFlags } from "../config/use.js";
import { pathFrom } from "../paths.js";
import { FILE_BYTES } from "../record/format.js";
import { targetOf } from "../target.js";
import { UsageError } from "../usage-error.js";
import { readSettingsFile, settingsFile } from "../user-settings/file.js";
import { MIDDLEWARE_NAMES } from "./built-in-middleware.js";

/**
 * All that `proxy` and `check` run with: the user's settings, overridden by the config, and that by the
 * flags.
 */
export interface ProxyCommandSettings extends Omit<Config, "use" | "http"> {
  /** The upstream servers. */
  targets: ServerTarget[];
  /** The server's name, if the command line gives one. */
  name?: string;
  /** Whether tools are named `SERVER__NAME`. */
  prefixNames: boolean;
  use: Use;
  /**
   * Returns the folders from which a plugin's package is looked for. They depend on where the plugin was
   * named.
   */
  pluginFolders(name: string): string[];
  /** The pipeline that the config exports, if it is a JS module. */
  pipeline?: Pipeline;
  /** Whether there is a config module or a plugin. Unlike the built-in stages, theirs may mutate a result. */
  hasCustomStages: boolean;
  /** The absolute path of the config. */
  configFile?: string;
  /** Set if the proxy is to serve HTTP instead of stdio. */
  http?: HttpListenSettings;
}

export interface HttpListenSettings extends NonNullable<Config["http"]> {
  port: number;
  listen: string;
}

/**
 * Reads the config and the user's settings, and merges them with the flags. Throws unless they name a server.
 */
export async function settingsOf(flags: Flags): Promise<ProxyCommandSettings> {
  const target = targetOf(flags);
  const loaded = flags.config
    ? await (await import("../config/load.js")).loadConfig(flags.config)
    : undefined;
  const { config: given = {}, targets = [], prefixNames = false, pipeline } = loaded ?? {};
  if (target && targets.length > 0) {
    throw new UsageError(`${flags.config} names servers, and so does the command line; keep one of the two`);
  }
  if (!target && targets.length === 0) {
    const why = flags.config ? `${flags.config} has no enabled server. ` : "";
    throw new UsageError(
      `${why}Name a server: -- COMMAND ARGS, --url URL, or "mcpServers" in a --config file`,
    );
  }
  const port = wholeNumber(flags, "port", [0, 65_535]) ?? given.http?.port;
  if (port === undefined && (flags.listen || given.http)) throw new UsageError("Serving HTTP needs --port");
  // A proxy on HTTP ignores the user's settings, which might otherwise log or record other people's calls.
  const bytes = port === undefined ? readSettingsFile() : undefined;
  const own = bytes && (await userSettings(bytes, flags.name));
  const use = [...(given.use ?? []), ...useOfFlags(flags.use)];
  const config = own?.overriddenBy({ ...given, use }) ?? { ...given, use };
  const configFile = flags.config && pathFrom(process.cwd(), flags.config);
  const [settingsFolder, configFolders] = [dirname(settingsFile()), configFile ? [dirname(configFile)] : []];
  const pluginFolders = (name: string): string[] => {
    const isIn = (list?: Use): boolean => namedIn(list).some(([each]) => each === name);
    if (isIn(own?.config.use)) return [settingsFolder];
    // The current folder comes last. A host starts its servers in whichever project is open, and that
    // project's packages must not shadow the user's own.
    return isIn(given.use) ? configFolders : [...configFolders, settingsFolder, process.cwd()];
  };
  const { listen = "127.0.0.1", token = process.env.TOOLPIPE_TOKEN || undefined } = config.http ?? {};
  return {
    ...config,
    targets: target ? [loaded?.restrictEnvironment(target) ?? target] : targets,
    prefixNames,
    name: flags.name,
    pipeline,
    configFile,
    pluginFolders,
    hasCustomStages: !!pipeline || namedIn(config.use).some(([name]) => !MIDDLEWARE_NAMES.includes(name)),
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

/**
 * Returns the user's settings for the server called `name`, and a function that lays a config over them.
 */
async function userSettings(
  bytes: Buffer,
  name: string | undefined,
): Promise<{ config: Config; overriddenBy(upper: Config & { use: Use }): Config & { use: Use } }> {
  const [{ settingsIn }, { settingsFor, mergeConfigUse, mergeLayers }] = await Promise.all([
    import("../user-settings/read.js"),
    import("../user-settings/layers.js"),
  ]);
  const config = settingsFor(await settingsIn(bytes), name);
  return {
    config,
    overriddenBy: (upper) => ({
      ...mergeLayers(config, upper),
      use: mergeConfigUse(config.use ?? [], upper.use),
    }),
  };
}

/**
 * Whether the default stages, `forHost()`, run. `--use none` removes them, unless `--use hosts` or `--host`
 * asks for them.
 */
export function hasDefaultStages({ use, host }: ProxyCommandSettings): boolean {
  return !use.includes("none") || use.includes("hosts") || host !== undefined;
}
