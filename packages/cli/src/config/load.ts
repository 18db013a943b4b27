import { readFile } from "node:fs/promises";
import { register } from "node:module";
import { dirname, extname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type Pipeline, pipeline } from "@toolpipe/core";
import { isRecord, omit } from "@toolpipe/core/kit";
import { logToStderr, messageOf, type Target } from "@toolpipe/proxy/kit";
import { isUsersOwn, projectOf } from "../host-files/find.js";
import { UsageError } from "../usage-error.js";
import type { Document } from "./document.js";
import { fromHost } from "./from-host.js";
import { missingPlugins } from "./missing-plugins.js";
import { rulesNamedIn } from "./option-rules.js";
import { withPathsFrom } from "./paths.js";
import { decode, readerFor } from "./read.js";
import { type Config, configSchemaWith } from "./schema.js";
import { environmentRules } from "./secrets.js";
import { type Servers, serversIn } from "./servers.js";
import { errorAt, validate } from "./validate.js";

export interface Loaded extends Servers {
  config: Config;
  /** For a server that is named on the command line, and is to inherit none of the config's secrets either. */
  withOwnVariables(target: Target): Target;
  /** What a JS module exports. */
  pipeline?: Pipeline;
}

/** Reads a config of toolpipe's or of a host's. `warn` is told what is left out. */
export async function loadConfig(file: string, warn: (line: string) => void = logToStderr): Promise<Loaded> {
  const bytes = await readFile(file).catch((cause: unknown) => {
    throw new UsageError(`The config ${file} can't be read`, { cause });
  });
  const { document, stages } = /^\.[cm]?[jt]s$/i.test(extname(file))
    ? await readModule(file)
    : { document: fromHost((await readerFor(file))(decode(file, bytes)), file, warn) };
  if (document.value === undefined || document.value === null)
    throw new UsageError(`${file}: the file is empty`);

  const folder = dirname(resolve(file));
  // A user's own file of a host is for whichever project the host is started in.
  const workspace = isUsersOwn(file) ? process.cwd() : (projectOf(file) ?? folder);
  const { config, unset, mentions } = validate(
    document,
    configSchemaWith(await rulesNamedIn([document.value])),
    workspace,
  );
  const missing = await missingPlugins(config.use, ["use"], folder);
  if (missing.length > 0) throw errorAt(document, ...missing);
  const { targets, prefixNames } = serversIn(config, { file, document, base: workspace, unset, warn });
  const withOwnVariables = environmentRules(config, mentions, document);
  return {
    config: withPathsFrom(folder, config),
    targets: targets.map(withOwnVariables),
    prefixNames,
    withOwnVariables,
    pipeline: stages,
  };
}

/** A module exports a pipeline, or a config that has one under `pipeline`. */
async function readModule(file: string): Promise<{ document: Document; stages?: Pipeline }> {
  register("#own-packages", import.meta.url);
  try {
    const exports = await import(pathToFileURL(resolve(file)).href);
    const exported: unknown = "default" in exports ? exports.default : { ...exports };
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
