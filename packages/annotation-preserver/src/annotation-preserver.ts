import type { Middleware, MiddlewareDescription } from "@toolpipe/core";
import { explain, mapBlocks } from "@toolpipe/core/kit";
import { liftAnnotations } from "./lift.js";
import { restoreAnnotations } from "./restore.js";

/**
 * The name and option rules by which the proxy offers this middleware, as in `--use annotation-preserver`.
 */
export const description: MiddlewareDescription = { name: "annotation-preserver", options: {} };

/**
 * Restores the annotations of blocks that an inner stage rebuilt without any, by comparing the result with
 * the tool's original result. It also moves annotations from inside an embedded `resource` up to its block,
 * since the SDKs keep them only there. Values for which the SDKs would reject the result, such as
 * `priority: 5`, are neither restored nor moved.
 *
 * @example
 * pipeline([annotationPreserver(), someStageThatRebuildsBlocks]).attach(server);
 */
export function annotationPreserver(): Middleware {
  return {
    name: "annotationPreserver",
    phase: "restore",
    result(result, context) {
      const { original } = context;
      const lifted = mapBlocks(result, liftAnnotations);
      const kept = original && original !== result ? restoreAnnotations(lifted, original) : lifted;
      if (kept !== result) explain(context, "a block's annotations would be lost");
      return kept;
    },
  };
}
