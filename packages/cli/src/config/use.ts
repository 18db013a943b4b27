// The list `use`, as a file or the command line has it.

import { parseJson } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { isPath, pathFrom } from "../paths.js";
import { UsageError } from "../usage-error.js";
import type { Config } from "./schema.js";

export type Use = NonNullable<Config["use"]>;

/** Each middleware that a list names, with its options. An object may name several. */
export function namedIn(use: Use = []): [name: string, options: object][] {
  return use.flatMap((item) => (typeof item === "string" ? [[item, {}]] : Object.entries(item))) as [
    string,
    object,
  ][];
}

/** The list with the paths of its plugins, and the folders of `references`, made absolute. */
export function withUsePathsFrom(folder: string, use: Use): Use {
  const absolute = (name: string): string => (isPath(name) ? pathFrom(folder, name) : name);
  const withFolders = (name: string, options: object): object => {
    const folders = name === "references" && isRecord(options) && options.folders;
    if (!Array.isArray(folders)) return options;
    // What is no path is left for the middleware to refuse.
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

/** Each `--use` has names with commas between, or one name with its options: `NAME={"max":3}`. */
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
