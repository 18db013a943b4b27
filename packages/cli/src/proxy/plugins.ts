// Finds and loads plugins. A plugin is a module whose default export takes its options and returns a
// middleware or a pipeline. It is never downloaded, and it runs with all the rights of the proxy.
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
import { MIDDLEWARE_NAMES, type NamedMiddlewareFactory } from "./built-in-middleware.js";

/**
 * Returns the file URL of a plugin's module. A path is resolved against the first of `folders`, and a package
 * is looked for from each in turn. If it is missing, the error says how to install it.
 */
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

/**
 * Imports a plugin. It may also export a `description` with the rules for its options. If those include
 * `store`, it is created for each session and given the proxy's store.
 */
export async function loadPlugin(name: string, folders: string[]): Promise<NamedMiddlewareFactory> {
  const address = findPlugin(name, folders);
  // A package has its own copy of core. A single file may be in a folder with no packages, so it may use the
  // command's.
  if (isAbsolute(name)) register("#own-packages", import.meta.url);
  const failWithName = (error: unknown): never => {
    throw new UsageError(`the plugin "${name}": ${messageOf(error)}`);
  };
  const loaded = await import(address).catch(failWithName);
  // An ES module that was compiled to CommonJS has its exports under `default`.
  const { default: make, description } = loaded.default?.__esModule ? loaded.default : loaded;
  if (typeof make !== "function")
    failWithName("its default export has to be a function that returns a middleware");
  return {
    options: description?.options ?? {},
    make(options) {
      try {
        const stage = make(options);
        toStages(stage, "what its default export returns");
        return stage;
      } catch (error) {
        return failWithName(error);
      }
    },
  };
}
