// The options of a middleware are checked by its own rules, which come with its code. So that a file loads no more
// than it names, the rules are fetched for each file.

import type { Rule } from "@toolpipe/core";
import { isRecord } from "@toolpipe/core/kit";
import { USABLE } from "../proxy/usable.js";

/** By the name of a middleware, or `metaTools`. */
export type OptionRules = Record<string, Record<string, Rule> | undefined>;

/** The rules of all that is given options in these parts of a file, which have not been checked yet. */
export function rulesNamedIn(parts: unknown[]): Promise<OptionRules> {
  const names = parts
    .filter(isRecord)
    .flatMap(({ use, metaTools }) => [
      ...[use].flat().filter(isRecord).flatMap(Object.keys),
      ...(isRecord(metaTools) ? ["metaTools"] : []),
    ]);
  return rulesOf(names);
}

export async function rulesOf(names: string[] = [...Object.keys(USABLE), "metaTools"]): Promise<OptionRules> {
  const loading = names.map(async (name) => {
    if (name === "metaTools")
      return [name, (await import("@toolpipe/envelope")).metaToolsDescription.options];
    return [name, Object.hasOwn(USABLE, name) ? (await USABLE[name]?.())?.options : undefined];
  });
  return Object.fromEntries(await Promise.all(loading));
}
