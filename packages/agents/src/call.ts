// What the converters for provider APIs (`toAnthropic`, `toResponses`, `toChatCompletions`, `toGemini`)
// share.

import { check } from "@toolpipe/core/internal";
import { rules } from "@toolpipe/core/kit";
import type { MediaLimits } from "@toolpipe/media-gate";

/** The model's tool call that a result belongs to. */
export interface ModelCall {
  /** The id that the provider gave the call. */
  id: string;
  /** The tool's name. Only `toGemini` needs it. */
  name?: string;
  /**
   * Overrides of the provider's limits on media, such as a smaller `maxBytes` or `maxPdfPages`, or fewer
   * `mimeTypes`.
   */
  limits?: MediaLimits;
}

/** Throws unless the call has the field that its provider needs. `owner` names the function in the error. */
export function checkCall(owner: string, call: Partial<ModelCall> | undefined, field: "id" | "name"): void {
  check(owner, `the call's "${field}"`, call?.[field], rules.name);
}

/**
 * The first line of the user message that carries a result's media, for APIs whose tool messages hold only
 * text.
 */
export const mediaHeading = (id: string): string => `[The media in the result of the tool call ${id}:]`;
