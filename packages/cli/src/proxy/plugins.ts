// A plugin is a module whose default export takes its options and returns a middleware. It is never downloaded.
import { existsSync, statSync } from "node:fs";
import { register } from "node:module";
import { isAbsolute, join } from "node:path";
import { pathToFileURL } from "node:url";
import { toStages } from "@toolpipe/core/internal";
import { messageOf } from "@toolpipe/proxy/kit";
import { moduleResolve } from "import-meta-resolve";
import { quote } from "shell-quote";
import { didYouMean } from "../nearest.js";
import { isPath, pathFrom } from "../paths.js";
import { UsageError } from "../usage-error.js";
import { MIDDLEWARE_NAMES, type Usable } from "./usable.js";

/** The address of a plugin's module in the first of these folders that has it. Throws an error that says how to get it. */
export function findPlugin(name: string, folders: string[]): string {
  const [folder = ""] = folders;
  if (isPath(name)) {
    const file = pathFrom(folder, name);
    if (statSync(file, { throwIfNoEntry: false })?.isFile()) return pathToFileURL(file).href;
    throw new UsageError(`there is no file ${file}; a plugin's path has to lead to its module`);
  }
  for (const each of folders) {
    try {
      const { protocol, href } = moduleResolve(name, pathToFileURL(join(each, "package.json")));
      if (protocol === "file:") return href;
    } catch (cause) {
      if ((cause as NodeJS.ErrnoException).code !== "ERR_MODULE_NOT_FOUND")
        throw new UsageError(`the plugin "${name}" can't be loaded: ${messageOf(cause)}`);
    }
  }
  const [packageName = name] = /^(?:@[^/]+\/)?[^/]+/.exec(name) ?? [];
  const remedy = existsSync(join(folder, name))
    ? `For the file of that name, write ./${name}`
    : `If it is a plugin, install it: ${quote(["npm", "install", "--prefix", folder, packageName]).replaceAll("\\@", "@")}`;
  const hint = didYouMean(name, MIDDLEWARE_NAMES).replace(/(?<!\?)$/, ".");
  throw new UsageError(`there is no middleware "${name}"; ${hint} ${remedy}`);
}

export async function loadPlugin(name: string, folders: string[]): Promise<Usable> {
  const address = findPlugin(name, folders);
  // A package has brought its own core. A single file may lie in a folder with no packages, as a config module may.
  if (isAbsolute(name)) register("#own-packages", import.meta.url);
  const blame = (error: unknown): never => {
    throw new UsageError(`the plugin "${name}": ${messageOf(error)}`);
  };
  const loaded = await import(address).catch(blame);
  // A compiler's CommonJS has its exports one level further in.
  const { default: make, description } = loaded.default?.__esModule ? loaded.default : loaded;
  if (typeof make !== "function") blame("its default export has to be a function that returns a middleware");
  return {
    options: description?.options ?? {},
    make(options) {
      try {
        const stage = make(options);
        toStages(stage, "what its default export returns");
        return stage;
      } catch (error) {
        return blame(error);
      }
    },
  };
}
