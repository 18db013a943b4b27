import type { Middleware, MiddlewareDescription } from "@toolpipe/core";
import { explain, mapBlocks } from "@toolpipe/core/kit";
import { lift } from "./lift.js";
import { restoreAnnotations } from "./restore.js";

export const description: MiddlewareDescription = { name: "annotation-preserver", options: {} };

/**
 * Puts annotations back on blocks that an inner stage rebuilt without any, and lifts those nested in an
 * embedded resource to its block, where the SDKs keep them.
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
      const lifted = mapBlocks(result, lift);
      const kept = original && original !== result ? restoreAnnotations(lifted, original) : lifted;
      if (kept !== result) explain(context, "a block's annotations would be lost");
      return kept;
    },
  };
}
