import type { ToolResult } from "@toolpipe/core";
import { liftFromTexts, MIN_INLINE_LENGTH, type Payload, toBase64 } from "@toolpipe/core/internal";
import { defectOf } from "./defects.js";
import type { Settings } from "./options.js";

/** No image's base64 is shorter. */
const SHORTEST_IMAGE = 40;

/** Gives each image in a text block a block of its own. A log or a preview may hold only the start of one, which stays text. */
export function extractImages(result: ToolResult, { extract, maxExtracted }: Settings): ToolResult {
  const wanted = (payload: Payload, isNew: boolean): boolean =>
    payload.type === "image" && (!isNew || (toBase64(payload.data) !== undefined && !defectOf(payload)));
  return liftFromTexts(result, {
    wanted,
    maxCount: maxExtracted,
    minLength: SHORTEST_IMAGE,
    minInline: extract === "large" ? MIN_INLINE_LENGTH : 0,
  });
}
