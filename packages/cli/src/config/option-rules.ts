// A middleware's options are validated by rules that its own package exports. The rules are loaded for each
// config separately, so that only the packages that the config gives options to are imported.

import type { Rule } from "@toolpipe/core";
import { isRecord } from "@toolpipe/core/kit";
import { BUILT_IN_MIDDLEWARE } from "../proxy/built-in-middleware.js";

/** The rule for each option, by the name of the middleware, or `metaTools`. */
export type OptionRules = Record<string, Record<string, Rule> | undefined>;

/**
 * Loads the rules of every middleware that is given options in `parts`: sections of a file that are not yet
 * validated.
 */
export function rulesNamedIn(parts: unknown[]): Promise<OptionRules> {
  const names = parts
    .filter(isRecord)
    .flatMap(({ use, metaTools }) => [
      ...[use].flat().filter(isRecord).flatMap(Object.keys),
      ...(isRecord(metaTools) ? ["metaTools"] : []),
    ]);
  return rulesOf(names);
}

/** Loads the rules of the named middleware, or of all. A plugin's name gets `undefined`. */
export async function rulesOf(
  names: string[] = [...Object.keys(BUILT_IN_MIDDLEWARE), "metaTools"],
): Promise<OptionRules> {
  const loading = names.map(async (name) => {
    if (name === "metaTools")
      return [name, (await import("@toolpipe/envelope")).metaToolsDescription.options];
    return [
      name,
      Object.hasOwn(BUILT_IN_MIDDLEWARE, name) ? (await BUILT_IN_MIDDLEWARE[name]?.())?.options : undefined,
    ];
  });
  return Object.fromEntries(await Promise.all(loading));
}
