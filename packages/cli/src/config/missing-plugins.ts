import { messageOf } from "@toolpipe/proxy/kit";
import { MIDDLEWARE_NAMES } from "../proxy/built-in-middleware.js";
import type { ConfigPath } from "./document.js";
import { namedIn, type Use } from "./use.js";
import type { ConfigFault } from "./variables.js";

/**
 * Returns a fault for each name in `use` that is neither a built-in middleware nor a plugin that can be found
 * from `folder`. `path` is where the list is in its file. No plugin is run.
 */
export async function missingPlugins(
  use: Use = [],
  path: ConfigPath,
  folder: string,
): Promise<ConfigFault[]> {
  const faults: ConfigFault[] = [];
  for (const [index, item] of use.entries()) {
    for (const [name] of namedIn([item]).filter(([each]) => !MIDDLEWARE_NAMES.includes(each))) {
      try {
        (await import("../proxy/plugins.js")).findPlugin(name, [folder]);
      } catch (error) {
        faults.push({
          path: [...path, index, ...(typeof item === "string" ? [] : [name])],
          message: messageOf(error),
        });
      }
    }
  }
  return faults;
}
