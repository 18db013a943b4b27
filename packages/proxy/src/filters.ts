import type { Middleware } from "@toolpipe/core";
import { toolFilter } from "@toolpipe/tool-filter";
import { prefixed } from "./hub/names.js";
import { prefixOf, type Target } from "./targets.js";

/** The servers' filters as one stage. It is the innermost, so that no other sees a hidden tool. */
export function filterFor(targets: Target[], hasPrefixes: boolean): Middleware {
  const listed = ({ name }: Target, globs: readonly string[]): string[] =>
    hasPrefixes
      ? globs.flatMap((glob) => [prefixOf(name) + glob, prefixed(prefixOf(name), glob)])
      : [...globs];
  return toolFilter({
    allow: targets.flatMap((target) => listed(target, target.includeTools ?? ["*"])),
    deny: targets.flatMap((target) => listed(target, target.excludeTools ?? [])),
  });
}
