// Checks payloads (base64 images, audio and files) against the gate's limits, and words the reason for a
// refusal. substitute.ts decides what replaces a refused payload.

import { essenceOf, type Payload } from "@toolpipe/core/internal";
import { globMatcher, mimeTypeOf } from "@toolpipe/core/kit";
import { DEFECTS, defectOf, type PayloadDefect } from "./defects.js";
import { dimensionsOf, type ImageDimensions } from "./dimensions.js";
import { animationIn } from "./gif.js";
import { isImage, longestSideOf, type MediaLoad, NO_LOAD } from "./load.js";
import { type MediaGateOptions, type MediaGateSettings, readOptions } from "./options.js";
import type { PdfInfo } from "./pdf.js";

const UNLABELLED = "application/octet-stream";

/** The reason why a payload is refused, and advice to the model on what to ask for instead. */
export interface PayloadObjection {
  reason: string;
  advice?: string;
  /** Set if shrinking the image would not help. */
  isFinal?: true;
  /** Set if the payload itself is broken. */
  defect?: PayloadDefect;
}

export function formatObjection({ reason, advice }: PayloadObjection): string {
  return advice ? `${reason}; ${advice}` : reason;
}

/** Applies one set of limits to the payloads of a result, one by one. Sizes are lengths of base64. */
export interface LimitChecker {
  accepts(mimeType: string): boolean;
  /** The size of the largest payload that may pass after `total` bytes of other payloads have passed. */
  maxBytesAfter(total: number): number;
  /**
   * The longest side, in pixels, that an image of this aspect ratio may have. Without `shape`, a square is
   * assumed.
   */
  longestSide(shape?: ImageDimensions): number;
  /**
   * Why a payload is refused, given the totals of the payloads that have `passed` before it. `undefined` if
   * it may pass.
   */
  objection(payload: Payload, passed: MediaLoad): PayloadObjection | undefined;
  /**
   * Returns the totals with one more payload added. Images and PDF pages are counted only if they have a
   * limit.
   */
  add(passed: MediaLoad, payload: Payload): MediaLoad;
}

/** Some model APIs measure an image by the number of squares ("patches") of this side that cover it. */
const PATCH_PIXELS = 32;
const patchesOf = (width: number, height: number): number =>
  Math.ceil(width / PATCH_PIXELS) * Math.ceil(height / PATCH_PIXELS);

const ASK_FOR_SMALLER = "ask for a smaller one";
const ASK_FOR_LESS = "ask for less at a time";

/**
 * Text to append to a refusal's reason when a limit applies only to this result. It explains why the limit
 * applies.
 */
interface LimitExplanations {
  maxDimension?: string;
  maxImages?: string;
}

/**
 * Reads a PDF's page count and encryption. That needs a library that is slow to load, so the caller supplies
 * this function. Without it, the limits on a PDF's content are not checked.
 */
export type PdfReader = (payload: Payload) => PdfInfo | undefined;

export const needsPdfInfo = (settings: MediaGateSettings): boolean =>
  settings.maxPdfPages < Infinity || !settings.encryptedPdfs;

/**
 * The objection to a payload whose type is not accepted. For a file that is neither an image nor audio, the
 * advice names no image or audio type, since those can't replace it.
 */
function typeObjection({ type, data, mimeType }: Payload, globs: string[]): PayloadObjection {
  const isMedia = (label = ""): boolean => /^(?:image|audio)\//i.test(label);
  const reason = globs.length > 0 ? "its type is not accepted here" : "no media is accepted here";
  if (type !== "resource" || isMedia(mimeTypeOf(data, mimeType)))
    return { reason, advice: globs.length > 0 ? `ask for ${globs.join(" or ")}` : undefined };
  const forms = ["its text", ...globs.filter((glob) => !isMedia(glob))];
  return { reason: `it was not read, as ${reason}`, advice: `ask for ${forms.join(" or ")}` };
}

export function createChecker(
  settings: MediaGateSettings,
  pdfInfoOf?: PdfReader,
  explanations: LimitExplanations = {},
): LimitChecker {
  const { maxBytes, maxTotalBytes, maxDimension, maxPatches, maxImages, maxPdfPages, mimeTypes } = settings;
  const globs = mimeTypes === undefined ? undefined : [mimeTypes].flat().map((glob) => glob.toLowerCase());
  const matches = globMatcher(globs ?? []);

  /**
   * Whether both the declared MIME type and the type that the first bytes show are accepted. A host or an API
   * checks the declared type first, and then decodes the bytes.
   */
  function isAccepted({ data, mimeType: label }: Payload): boolean {
    const labelled = label && essenceOf(label) !== UNLABELLED;
    return (
      matches(essenceOf(mimeTypeOf(data, label) || UNLABELLED)) && (!labelled || matches(essenceOf(label)))
    );
  }

  function objection(payload: Payload, passed: MediaLoad): PayloadObjection | undefined {
    const size = payload.data.length;
    if (globs && !isAccepted(payload)) return typeObjection(payload, globs);
    // Defects are checked only with `mimeTypes`, since a receiver that accepts only certain types also
    // decodes them.
    const defect = globs && defectOf(payload);
    if (defect) return { reason: DEFECTS[defect], defect };
    if (passed.images >= maxImages && isImage(payload)) {
      const reason = `over the limit of ${maxImages} images in one result${explanations.maxImages ?? ""}`;
      return { reason, advice: ASK_FOR_LESS, isFinal: true };
    }
    if (size > maxBytes) return { reason: `over the limit of ${maxBytes} bytes`, advice: ASK_FOR_SMALLER };
    const found =
      payload.type === "audio" ? undefined : (imageObjection(payload) ?? pdfObjection(payload, passed));
    if (found || passed.bytes + size <= maxTotalBytes) return found;
    return {
      reason: `over the limit of ${maxTotalBytes} bytes for all media in one result`,
      advice: ASK_FOR_LESS,
    };
  }

  function imageObjection({ data }: Payload): PayloadObjection | undefined {
    const pixels = Math.min(maxDimension, maxPatches) < Infinity ? dimensionsOf(data) : undefined;
    const { width = 0, height = 0 } = pixels ?? {};
    const over = (limit: string): PayloadObjection => ({
      reason: `${width}x${height} pixels, over the limit of ${limit}`,
      advice: ASK_FOR_SMALLER,
    });
    if (Math.max(width, height) > maxDimension)
      return over(`${maxDimension} a side${explanations.maxDimension ?? ""}`);
    if (patchesOf(width, height) > maxPatches)
      return over(`${maxPatches} patches of ${PATCH_PIXELS}x${PATCH_PIXELS}`);
    if (settings.animatedGifs || !animationIn(data)) return undefined;
    return { reason: "an animated GIF is not accepted here", advice: "ask for a still image" };
  }

  function pdfObjection(payload: Payload, passed: MediaLoad): PayloadObjection | undefined {
    const pdf = needsPdfInfo(settings) ? pdfInfoOf?.(payload) : undefined;
    if (pdf?.isEncrypted && !settings.encryptedPdfs) {
      const reason = "a PDF that is encrypted with a password is not accepted here";
      return { reason, advice: "ask for its text, or for a copy without one" };
    }
    if (!pdf?.pages || passed.pdfPages + pdf.pages <= maxPdfPages) return undefined;
    return {
      reason: `${pdf.pages} pages, over the limit of ${maxPdfPages} for all PDFs in one result`,
      advice: "ask for its text, or for fewer pages",
    };
  }

  function longestSide({ width, height }: ImageDimensions = { width: 1, height: 1 }): number {
    if (maxPatches === Infinity) return maxDimension;
    const ratio = Math.min(width, height) / Math.max(width, height) || 1;
    // Estimate the side from the area, then reduce it, since partial patches count as whole ones.
    let side = Math.floor(Math.min(Math.sqrt(maxPatches / ratio), maxPatches)) * PATCH_PIXELS;
    while (side > 0 && patchesOf(side, side * ratio) > maxPatches) side -= PATCH_PIXELS;
    return Math.min(side, maxDimension);
  }

  return {
    objection,
    longestSide,
    add: ({ bytes, images, pdfPages }, payload) => ({
      bytes: bytes + payload.data.length,
      images: images + Number(maxImages < Infinity && isImage(payload)),
      pdfPages: pdfPages + (maxPdfPages < Infinity ? (pdfInfoOf?.(payload)?.pages ?? 0) : 0),
    }),
    maxBytesAfter: (total) => Math.min(maxBytes, maxTotalBytes - total),
    accepts: (mimeType) => !globs || matches(mimeType),
  };
}

/**
 * Creates the checker for one result's payloads. If the result has more than `manyImages` images, either each
 * must be within `maxDimensionOfMany`, or only `manyImages` of them can pass. This chooses the rule that lets
 * more images through, which is always the first if images can be shrunk.
 */
export function checkerForPayloads(
  payloads: Payload[],
  settings: MediaGateSettings,
  { canShrink, pdfInfoOf }: { canShrink?: boolean; pdfInfoOf?: PdfReader },
): LimitChecker {
  const { manyImages, maxDimensionOfMany: side } = settings;
  const defaultChecker = createChecker(settings, pdfInfoOf);
  if (payloads.length <= manyImages || settings.maxImages <= manyImages || side >= settings.maxDimension)
    return defaultChecker;
  // If images can't be shrunk, those that are refused anyway don't count.
  const images = payloads.filter(
    (each) => isImage(each) && (canShrink || !defaultChecker.objection(each, NO_LOAD)),
  );
  if (images.length <= manyImages) return defaultChecker;
  return canShrink || images.filter((image) => longestSideOf(image) <= side).length > manyImages
    ? createChecker({ ...settings, maxDimension: side }, pdfInfoOf, {
        maxDimension: ` for more than ${manyImages} images`,
      })
    : createChecker({ ...settings, maxImages: manyImages }, pdfInfoOf, {
        maxImages: ` when any is over ${side} pixels a side`,
      });
}

/** The options of `mediaGate` that describe what a host or a model's API accepts. */
export type MediaLimits = Pick<
  MediaGateOptions,
  | "mimeTypes"
  | "maxBytes"
  | "maxTotalBytes"
  | "maxDimension"
  | "maxPatches"
  | "maxImages"
  | "manyImages"
  | "maxDimensionOfMany"
  | "maxPdfPages"
  | "animatedGifs"
  | "encryptedPdfs"
>;

/**
 * Returns a function that checks one payload's type, size and pixels, without a pipeline. That function takes
 * the payload and the `total` length of the base64 that has passed before it. It returns the reason for
 * refusing the payload, or `undefined` if the payload may pass.
 *
 * It doesn't count images or read PDFs. `mediaVerdicts` from `@toolpipe/media-gate/verdicts` does both.
 */
export function mediaObjection(
  options: MediaLimits,
): (payload: Payload, total: number) => string | undefined {
  const { objection } = createChecker(readOptions(options));
  return (payload, total) => {
    const found = objection(payload, { ...NO_LOAD, bytes: total });
    return found && formatObjection(found);
  };
}
