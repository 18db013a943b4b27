// This folder loads the file that `--config` names: JSON with comments, YAML, TOML or a JS module, in
// toolpipe's format or a host's. It expands variables and validates the result. A misspelt key is an error
// with its line and column, so that a server never runs without a setting that the user meant it to have.

import { readFile } from "node:fs/promises";
import { register } from "node:module";
import { dirname, extname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type Pipeline, pipeline } from "@toolpipe/core";
import { isRecord, omit } from "@toolpipe/core/kit";
import { logToStderr, messageOf, type ServerTarget } from "@toolpipe/proxy/kit";
import { isUserLevelFile, projectOf } from "../host-files/find.js";
import { UsageError } from "../usage-error.js";
import type { ConfigDocument } from "./document.js";
import { fromHost } from "./from-host.js";
import { missingPlugins } from "./missing-plugins.js";
import { rulesNamedIn } from "./option-rules.js";
import { withPathsFrom } from "./paths.js";
import { decode, readerFor } from "./read.js";
import { type Config, configSchemaWith } from "./schema.js";
import { environmentFilterFor } from "./secrets.js";
import { type ConfiguredServers, serversIn } from "./servers.js";
import { errorAt, validate } from "./validate.js";

export interface LoadedConfig extends ConfiguredServers {
  config: Config;
  /** Removes the config's secrets from the environment of a server that is named on the command line. */
  restrictEnvironment(target: ServerTarget): ServerTarget;
  /** The pipeline that the config exports, if it is a JS module. */
  pipeline?: Pipeline;
}

/**
 * Reads and validates a config file of toolpipe's or of a host's. `warn` gets a line for each server or key
 * that is left out.
 */
export async function loadConfig(
  file: string,
  warn: (line: string) => void = logToStderr,
): Promise<LoadedConfig> {
  const bytes = await readFile(file).catch((cause: unknown) => {
    throw new UsageError(`The config ${file} can't be read`, { cause });
  });
  const { document, stages } = /^\.[cm]?[jt]s$/i.test(extname(file))
    ? await readModule(file)
    : { document: fromHost((await readerFor(file))(decode(file, bytes)), file, warn) };
  if (document.value === undefined || document.value === null)
    throw new UsageError(`${file}: the file is empty`);

  const folder = dirname(resolve(file));
  // A host's user-level file applies to whichever project the host is started in, so its workspace is the
  // current folder.
  const workspace = isUserLevelFile(file) ? process.cwd() : (projectOf(file) ?? folder);
  const { config, unset, mentions } = validate(
    document,
    configSchemaWith(await rulesNamedIn([document.value])),
    workspace,
  );
  const missing = await missingPlugins(config.use, ["use"], folder);
  if (missing.length > 0) throw errorAt(document, ...missing);
  const { targets, prefixNames } = serversIn(config, { file, document, base: workspace, unset, warn });
  const restrictEnvironment = environmentFilterFor(config, mentions, document);
  return {
    config: withPathsFrom(folder, config),
    targets: targets.map(restrictEnvironment),
    prefixNames,
    restrictEnvironment,
    pipeline: stages,
  };
}

/**
 * Imports a config that is a JS module. It exports either a pipeline, or a config that has one under
 * `pipeline`.
 */
async function readModule(file: string): Promise<{ document: ConfigDocument; stages?: Pipeline }> {
  register("#own-packages", import.meta.url);
  try {
    const exports = await import(pathToFileURL(resolve(file)).href);
    const exported: unknown = "default" in exports ? exports.default : { ...exports };
    // A pipeline has `attach`, and a single middleware has `name`.
    const isConfig = isRecord(exported) && !("attach" in exported) && !("name" in exported);
    const stages = isConfig ? exported.pipeline : exported;
    if (isConfig ? Object.keys(exported).length === 0 : !stages) throw new Error("it exports no pipeline");
    return {
      document: { value: isConfig ? omit(exported, "pipeline") : {}, placeOf: () => file },
      stages: stages === undefined ? undefined : pipeline([stages].flat() as Pipeline[]),
    };
  } catch (error) {
    throw new UsageError(`${file}: ${messageOf(error)}`);
  }
}
