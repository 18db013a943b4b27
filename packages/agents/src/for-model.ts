import type { ToolResult } from "@toolpipe/core";
import type { MediaLimits } from "@toolpipe/media-gate";
import { type ModelPart, viewOf } from "./view.js";

/**
 * Returns what a model should see of a tool result, as text and media parts in their order. Use it for an API
 * or a framework that this package has no subpath for. Structured content appears once, as text. Media
 * outside `limits` and blocks meant only for the user leave a placeholder, and `_meta` is left out. The
 * caller has to pass on `isError` itself.
 *
 * @example
 * const parts = forModel(result, { mimeTypes: ["image/png", "image/jpeg"] });
 */
export function forModel(result: Partial<ToolResult>, limits: MediaLimits = {}): ModelPart[] {
  return viewOf(result, { limits });
}
