import { messageOf } from "@toolpipe/proxy/kit";
import { MIDDLEWARE_NAMES } from "../proxy/usable.js";
import type { Path } from "./document.js";
import { namedIn, type Use } from "./use.js";
import type { Fault } from "./variables.js";

/** A fault for each name in the list at `path` that is neither toolpipe's nor a plugin in `folder`. No plugin is run. */
export async function missingPlugins(use: Use = [], path: Path, folder: string): Promise<Fault[]> {
  const faults: Fault[] = [];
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
