import { essenceOf, type Payload } from "@toolpipe/core/internal";
import { globMatcher, mimeTypeOf } from "@toolpipe/core/kit";
import { DEFECTS, type Defect, defectOf } from "./defects.js";
import { type Dimensions, dimensionsOf } from "./dimensions.js";
import { animationIn } from "./gif.js";
import { isImage, longestSideOf, type MediaLoad, NO_LOAD } from "./load.js";
import { type MediaGateOptions, readOptions, type Settings } from "./options.js";
import type { PdfFacts } from "./pdf.js";

const UNLABELLED = "application/octet-stream";

/** Why a payload may not pass, and what would help. */
export interface Objection {
  reason: string;
  advice?: string;
  /** Set if a smaller image would not pass either. */
  isFinal?: true;
  /** Set if the payload itself is broken. */
  defect?: Defect;
}

export function inWords({ reason, advice }: Objection): string {
  return advice ? `${reason}; ${advice}` : reason;
}

export interface Limits {
  accepts(mimeType: string): boolean;
  /** The largest payload that may follow `total` bytes of others. */
  roomAfter(total: number): number;
  /** The longest side that an image of this shape may have; a square's if the shape is not known. */
  longestSide(shape?: Dimensions): number;
  /** Why a payload may not follow those that have passed; `undefined` if it may. */
  objection(payload: Payload, passed: MediaLoad): Objection | undefined;
  /** The load with one more payload. Only what has a limit is measured. */
  add(passed: MediaLoad, payload: Payload): MediaLoad;
}

const PATCH_PIXELS = 32;
const patchesOf = (width: number, height: number): number =>
  Math.ceil(width / PATCH_PIXELS) * Math.ceil(height / PATCH_PIXELS);

const SMALLER = "ask for a smaller one";
const FEWER = "ask for less at a time";

/** For a limit that holds only for this result, the words that say why it does. */
interface Conditions {
  maxDimension?: string;
  maxImages?: string;
}

/** Reading a PDF takes a library that is slow to load, so only a caller that has loaded it gets PDFs judged by their inside. */
export type PdfReader = (payload: Payload) => PdfFacts | undefined;

export const looksIntoPdfs = (settings: Settings): boolean =>
  settings.maxPdfPages < Infinity || !settings.encryptedPdfs;

/** No image or audio could stand for a file, so for a file none is advised. */
function toType({ type, data, mimeType }: Payload, globs: string[]): Objection {
  const isMedia = (label = ""): boolean => /^(?:image|audio)\//i.test(label);
  const reason = globs.length > 0 ? "its type is not accepted here" : "no media is accepted here";
  if (type !== "resource" || isMedia(mimeTypeOf(data, mimeType)))
    return { reason, advice: globs.length > 0 ? `ask for ${globs.join(" or ")}` : undefined };
  const forms = ["its text", ...globs.filter((glob) => !isMedia(glob))];
  return { reason: `it was not read, as ${reason}`, advice: `ask for ${forms.join(" or ")}` };
}

export function limits(settings: Settings, pdfIn?: PdfReader, conditions: Conditions = {}): Limits {
  const { maxBytes, maxTotalBytes, maxDimension, maxPatches, maxImages, maxPdfPages, mimeTypes } = settings;
  const globs = mimeTypes === undefined ? undefined : [mimeTypes].flat().map((glob) => glob.toLowerCase());
  const matches = globMatcher(globs ?? []);

  /** A receiver goes by the label and then meets the bytes, so it has to accept both. */
  function isAccepted({ data, mimeType: label }: Payload): boolean {
    const labelled = label && essenceOf(label) !== UNLABELLED;
    return (
      matches(essenceOf(mimeTypeOf(data, label) || UNLABELLED)) && (!labelled || matches(essenceOf(label)))
    );
  }

  function objection(payload: Payload, passed: MediaLoad): Objection | undefined {
    const size = payload.data.length;
    if (globs && !isAccepted(payload)) return toType(payload, globs);
    // A receiver that takes only some types is one that looks into them.
    const defect = globs && defectOf(payload);
    if (defect) return { reason: DEFECTS[defect], defect };
    if (passed.images >= maxImages && isImage(payload)) {
      const reason = `over the limit of ${maxImages} images in one result${conditions.maxImages ?? ""}`;
      return { reason, advice: FEWER, isFinal: true };
    }
    if (size > maxBytes) return { reason: `over the limit of ${maxBytes} bytes`, advice: SMALLER };
    const found = payload.type === "audio" ? undefined : (toImage(payload) ?? toPdf(payload, passed));
    if (found || passed.bytes + size <= maxTotalBytes) return found;
    return { reason: `over the limit of ${maxTotalBytes} bytes for all media in one result`, advice: FEWER };
  }

  function toImage({ data }: Payload): Objection | undefined {
    const pixels = Math.min(maxDimension, maxPatches) < Infinity ? dimensionsOf(data) : undefined;
    const { width = 0, height = 0 } = pixels ?? {};
    const over = (limit: string): Objection => ({
      reason: `${width}x${height} pixels, over the limit of ${limit}`,
      advice: SMALLER,
    });
    if (Math.max(width, height) > maxDimension)
      return over(`${maxDimension} a side${conditions.maxDimension ?? ""}`);
    if (patchesOf(width, height) > maxPatches)
      return over(`${maxPatches} patches of ${PATCH_PIXELS}x${PATCH_PIXELS}`);
    if (settings.animatedGifs || !animationIn(data)) return undefined;
    return { reason: "an animated GIF is not accepted here", advice: "ask for a still image" };
  }

  function toPdf(payload: Payload, passed: MediaLoad): Objection | undefined {
    const pdf = looksIntoPdfs(settings) ? pdfIn?.(payload) : undefined;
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

  function longestSide({ width, height }: Dimensions = { width: 1, height: 1 }): number {
    if (maxPatches === Infinity) return maxDimension;
    const ratio = Math.min(width, height) / Math.max(width, height) || 1;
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
      pdfPages: pdfPages + (maxPdfPages < Infinity ? (pdfIn?.(payload)?.pages ?? 0) : 0),
    }),
    roomAfter: (total) => Math.min(maxBytes, maxTotalBytes - total),
    accepts: (mimeType) => !globs || matches(mimeType),
  };
}

/**
 * The limits for one result's payloads. Past `manyImages`, either the images have to be small or only that many can
 * pass, and this chooses the way that lets more through.
 */
export function limitsAmong(
  payloads: Payload[],
  settings: Settings,
  { canShrink, pdfIn }: { canShrink?: boolean; pdfIn?: PdfReader },
): Limits {
  const { manyImages, maxDimensionOfMany: side } = settings;
  const usual = limits(settings, pdfIn);
  if (payloads.length <= manyImages || settings.maxImages <= manyImages || side >= settings.maxDimension)
    return usual;
  const images = payloads.filter((each) => isImage(each) && (canShrink || !usual.objection(each, NO_LOAD)));
  if (images.length <= manyImages) return usual;
  return canShrink || images.filter((image) => longestSideOf(image) <= side).length > manyImages
    ? limits({ ...settings, maxDimension: side }, pdfIn, {
        maxDimension: ` for more than ${manyImages} images`,
      })
    : limits({ ...settings, maxImages: manyImages }, pdfIn, {
        maxImages: ` when any is over ${side} pixels a side`,
      });
}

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
 * Why a payload may not follow `total` bytes of others, or `undefined` if it may. It doesn't count images or look into a
 * PDF; `mediaVerdicts` of `@toolpipe/media-gate/verdicts` does both.
 */
export function mediaObjection(
  options: MediaLimits,
): (payload: Payload, total: number) => string | undefined {
  const { objection } = limits(readOptions(options));
  return (payload, total) => {
    const found = objection(payload, { ...NO_LOAD, bytes: total });
    return found && inWords(found);
  };
}
