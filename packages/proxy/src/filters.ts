import type { Middleware } from "@toolpipe/core";
import { toolFilter } from "@toolpipe/tool-filter";
import { prefixed } from "./hub/names.js";
import { prefixOf, type ServerTarget } from "./targets.js";

/**
 * Returns one middleware that applies every server's `includeTools` and `excludeTools`. It runs innermost in
 * the pipeline, so that no other middleware sees a hidden tool. With `hasPrefixes`, the globs are matched
 * against names of the form `SERVER__NAME`.
 */
export function toolFilterFor(targets: ServerTarget[], hasPrefixes: boolean): Middleware {
  // A name that is too long is shortened when it gets its prefix, so both forms are matched.
  const listed = ({ name }: ServerTarget, globs: readonly string[]): string[] =>
    hasPrefixes
      ? globs.flatMap((glob) => [prefixOf(name) + glob, prefixed(prefixOf(name), glob)])
      : [...globs];
  return toolFilter({
    allow: targets.flatMap((target) => listed(target, target.includeTools ?? ["*"])),
    deny: targets.flatMap((target) => listed(target, target.excludeTools ?? [])),
  });
}
