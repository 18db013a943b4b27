// The gate's `extract` option. A model can't see an image that a server has put into a text as base64, so
// this moves such images into image blocks.

import type { ToolResult } from "@toolpipe/core";
import { liftFromTexts, MIN_INLINE_LENGTH, type Payload, toBase64 } from "@toolpipe/core/internal";
import { defectOf } from "./defects.js";
import type { MediaGateSettings } from "./options.js";

/** The length of the shortest base64 that can be an image. */
const SHORTEST_IMAGE = 40;

/**
 * Moves each image that is embedded in a text block into a block of its own. A truncated image, as a log or a
 * preview may hold, stays in the text.
 */
export function extractImages(result: ToolResult, { extract, maxExtracted }: MediaGateSettings): ToolResult {
  // `isNew` is false for a copy of an image that already has a block, which needs no check here.
  const wanted = (payload: Payload, isNew: boolean): boolean =>
    payload.type === "image" && (!isNew || (toBase64(payload.data) !== undefined && !defectOf(payload)));
  return liftFromTexts(result, {
    wanted,
    maxCount: maxExtracted,
    minLength: SHORTEST_IMAGE,
    // With "large", a small image inside a text, such as an icon in source code, stays there.
    minInline: extract === "large" ? MIN_INLINE_LENGTH : 0,
  });
}
