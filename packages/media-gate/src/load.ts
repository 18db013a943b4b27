// Measures payloads (base64 images, audio and files) by the quantities that model APIs limit: their "load".
import { essenceOf, type Payload } from "@toolpipe/core/internal";
import { mimeTypeOf } from "@toolpipe/core/kit";
import { dimensionsOf } from "./dimensions.js";

/** The amount of media in one payload, or the total for several. */
export interface MediaLoad {
  /** The length of the base64, which is the size as sent. */
  bytes: number;
  images: number;
  pdfPages: number;
}

export const NO_LOAD: MediaLoad = { bytes: 0, images: 0, pdfPages: 0 };

/**
 * A payload's MIME type, without parameters. The type that its first bytes show overrides the declared one.
 */
const typeOf = ({ data, mimeType }: Payload): string => essenceOf(mimeTypeOf(data, mimeType) ?? "");

export const isImage = (payload: Payload): boolean => typeOf(payload).startsWith("image/");

export const isPdf = (payload: Payload): boolean => typeOf(payload) === "application/pdf";

/** An image's longest side in pixels, or 0 if that is not known. */
export function longestSideOf({ data }: Payload): number {
  const { width = 0, height = 0 } = dimensionsOf(data) ?? {};
  return Math.max(width, height);
}
