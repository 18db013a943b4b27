import { essenceOf, type Payload } from "@toolpipe/core/internal";
import { globMatcher, mimeTypeOf } from "@toolpipe/core/kit";
import { dimensionsOf } from "./dimensions.js";
import { type MediaGateOptions, readOptions, type Settings } from "./options.js";

const UNLABELLED = "application/octet-stream";

/** Why a payload may not pass, and what would help. */
export interface Objection {
  reason: string;
  advice?: string;
}

export function inWords({ reason, advice }: Objection): string {
  return advice ? `${reason}; ${advice}` : reason;
}

export interface Limits {
  accepts(mimeType: string): boolean;
  /** The largest payload that may follow `total` bytes of others. */
  roomAfter(total: number): number;
  /** Why a payload may not follow `total` bytes of others; `undefined` if it may. */
  objection(payload: Payload, total: number): Objection | undefined;
}

export function limits({ maxBytes, maxTotalBytes, maxDimension, mimeTypes }: Settings): Limits {
  const globs = mimeTypes === undefined ? undefined : [mimeTypes].flat().map((glob) => glob.toLowerCase());
  const matches = globMatcher(globs ?? []);

  /** A receiver goes by the label and then meets the bytes, so it has to accept both. */
  function isAccepted({ data, mimeType: label }: Payload): boolean {
    const labelled = label && essenceOf(label) !== UNLABELLED;
    return (
      matches(essenceOf(mimeTypeOf(data, label) || UNLABELLED)) && (!labelled || matches(essenceOf(label)))
    );
  }

  function objection(payload: Payload, total: number): Objection | undefined {
    const size = payload.data.length;
    if (globs && !isAccepted(payload)) {
      return globs.length > 0
        ? { reason: "its type is not accepted here", advice: `ask for ${globs.join(" or ")}` }
        : { reason: "no media is accepted here" };
    }
    if (size > maxBytes)
      return { reason: `over the limit of ${maxBytes} bytes`, advice: "ask for a smaller one" };
    const pixels =
      maxDimension === Infinity || payload.type === "audio" ? undefined : dimensionsOf(payload.data);
    if (pixels && Math.max(pixels.width, pixels.height) > maxDimension) {
      return {
        reason: `${pixels.width}x${pixels.height} pixels, over the limit of ${maxDimension} a side`,
        advice: "ask for a smaller one",
      };
    }
    if (total + size > maxTotalBytes) {
      return {
        reason: `over the limit of ${maxTotalBytes} bytes for all media in one result`,
        advice: "ask for less at a time",
      };
    }
    return undefined;
  }

  return {
    objection,
    roomAfter: (total) => Math.min(maxBytes, maxTotalBytes - total),
    accepts: (mimeType) => !globs || matches(mimeType),
  };
}

export type MediaLimits = Pick<MediaGateOptions, "maxBytes" | "maxTotalBytes" | "maxDimension" | "mimeTypes">;

/**
 * The gate's verdict alone, for code that has no pipeline: why a payload may not follow `total` bytes of others,
 * or `undefined` if it may.
 */
export function mediaObjection(
  options: MediaLimits,
): (payload: Payload, total: number) => string | undefined {
  const { objection } = limits(readOptions(options));
  return (payload, total) => {
    const found = objection(payload, total);
    return found && inWords(found);
  };
}
