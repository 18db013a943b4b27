// The entry point `@toolpipe/media-gate/verdicts`: the gate's checks on a result's payloads (base64 images,
// audio and files) as plain functions, for code that has no pipeline.
import type { Payload } from "@toolpipe/core/internal";
import { animationIn } from "./gif.js";
import { checkerForPayloads, formatObjection, type MediaLimits } from "./limits.js";
import { isImage, longestSideOf, type MediaLoad, NO_LOAD } from "./load.js";
import { readOptions } from "./options.js";
import { pdfInfoOf } from "./pdf.js";

export { NO_LIMITS } from "./options.js";
export type { MediaLimits, MediaLoad };

/**
 * The decision on one payload. Either `data` is the base64 to send, with a `note` if it is only part of the
 * original, or `objection` says why nothing may be sent.
 */
export type MediaVerdict = { data: string; note?: string } | { objection: string };

/**
 * Checks the payloads of one result against the limits, and returns a verdict for each, in the same order. If
 * `animatedGifs` is `false`, an animated GIF is replaced by its first frame.
 */
export function mediaVerdicts(payloads: Payload[], options: MediaLimits): MediaVerdict[] {
  const settings = readOptions(options);
  const animations = payloads.map(({ data }) => (settings.animatedGifs ? undefined : animationIn(data)));
  const stills = payloads.map((each, index) => ({
    ...each,
    data: animations[index]?.firstFrame() ?? each.data,
  }));
  const checker = checkerForPayloads(stills, settings, { pdfInfoOf });
  let load = NO_LOAD;
  return stills.map((payload, index) => {
    const frames = animations[index]?.frames;
    const objection = checker.objection(payload, load);
    if (objection) return { objection: formatObjection(objection) };
    load = checker.add(load, payload);
    const note = `[only the first of this GIF's ${frames} frames is shown, as animations are not accepted here]`;
    return { data: payload.data, ...(frames && { note }) };
  });
}

/**
 * Measures one payload, for code that keeps a whole conversation within a provider's limits. `longestSide` is
 * in pixels. A quantity that can't be measured is 0.
 */
export function mediaLoad(payload: Payload): MediaLoad & { longestSide: number } {
  return {
    bytes: payload.data.length,
    images: Number(isImage(payload)),
    pdfPages: pdfInfoOf(payload)?.pages ?? 0,
    longestSide: longestSideOf(payload),
  };
}
