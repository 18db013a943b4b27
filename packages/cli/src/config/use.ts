// Helpers for `use`, the list of middleware to run, which comes from a config, the settings or `--use`. Each
// item is a name, or an object that maps names to options.

import { parseJson } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { isPath, pathFrom } from "../paths.js";
import { UsageError } from "../usage-error.js";
import type { Config } from "./schema.js";

export type Use = NonNullable<Config["use"]>;

/** Returns each middleware in the list with its options. One object may name several. */
export function namedIn(use: Use = []): [name: string, options: object][] {
  return use.flatMap((item) => (typeof item === "string" ? [[item, {}]] : Object.entries(item))) as [
    string,
    object,
  ][];
}

/**
 * Resolves the paths of plugins, and the `folders` option of the `references` middleware, against `folder`.
 */
export function withUsePathsFrom(folder: string, use: Use): Use {
  const absolute = (name: string): string => (isPath(name) ? pathFrom(folder, name) : name);
  const withFolders = (name: string, options: object): object => {
    const folders = name === "references" && isRecord(options) && options.folders;
    if (!Array.isArray(folders)) return options;
    // A value that is not a path is kept, so that the middleware reports it.
    return {
      ...options,
      folders: folders.map((path) => (path && typeof path === "string" ? pathFrom(folder, path) : path)),
    };
  };
  return use.map((item) =>
    typeof item === "string"
      ? absolute(item)
      : Object.fromEntries(
          namedIn([item]).map(([name, options]) => [absolute(name), withFolders(name, options)]),
        ),
  ) as Use;
}

/**
 * Parses the values of `--use`. Each is a comma-separated list of names, or one name with options:
 * `NAME={"max":3}`.
 */
export function useOfFlags(values: string[] = []): Use {
  const use = values.flatMap((value): Use => {
    const [, name, json = ""] = /^([^=]+)=(.*)$/s.exec(value) ?? [];
    if (name === undefined) return value.split(",");
    const options = parseJson(json);
    if (!isRecord(options))
      throw new UsageError(
        `--use: the options of "${name}" have to be a JSON object, as in '${name}={"max":3}'`,
      );
    return [{ [name]: options }];
  });
  return withUsePathsFrom(process.cwd(), use);
}
