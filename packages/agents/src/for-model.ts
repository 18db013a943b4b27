import type { ToolResult } from "@toolpipe/core";
import type { MediaLimits } from "@toolpipe/media-gate";
import { type Part, viewOf } from "./view.js";

/**
 * What a model is to see of a result, as text and media in their order, for a target that has no subpath here.
 * `isError` is left for the caller to pass on.
 *
 * @example
 * const parts = forModel(result, { mimeTypes: ["image/png", "image/jpeg"] });
 */
export function forModel(result: Partial<ToolResult>, limits: MediaLimits = {}): Part[] {
  return viewOf(result, { limits });
}
