import { readFile } from "node:fs/promises";
import { register } from "node:module";
import { dirname, extname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type Pipeline, pipeline } from "@toolpipe/core";
import { isRecord, omit } from "@toolpipe/core/kit";
import { messageOf, type Target } from "@toolpipe/proxy/kit";
import { UsageError } from "../usage-error.js";
import { type Document, readJson, readYaml } from "./document.js";
import type { Config } from "./schema.js";
import { targetsIn } from "./servers.js";
import { validate } from "./validate.js";

export interface Loaded {
  config: Config;
  targets: Target[];
  /** What a JS module exports. */
  pipeline?: Pipeline;
}

export async function loadConfig(file: string): Promise<Loaded> {
  const extension = extname(file).toLowerCase();
  const base = dirname(resolve(file));
  const bytes = await readFile(file).catch((cause: unknown) => {
    throw new UsageError(`The config ${file} can't be read`, { cause });
  });
  const { document, stages } = /^\.[cm]?[jt]s$/.test(extension)
    ? await readModule(file)
    : { document: (/^\.ya?ml$/.test(extension) ? readYaml : readJson)(file, textOf(file, bytes)) };
  if (document.value === undefined || document.value === null)
    throw new UsageError(`${file}: the file is empty`);

  const config = validate(document);
  const directory = config.store?.directory && resolve(base, config.store.directory);
  return {
    config: directory ? { ...config, store: { ...config.store, directory } } : config,
    targets: targetsIn(config, document, base),
    pipeline: stages,
  };
}

/** Windows PowerShell writes UTF-16. */
function textOf(file: string, bytes: Buffer): string {
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  try {
    // A block that was copied from a README or a chat may come with its fence.
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/^```\w*[ \t]*$/gm, "");
  } catch {
    throw new UsageError(`${file}: the file is not UTF-8; save it as that`);
  }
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
