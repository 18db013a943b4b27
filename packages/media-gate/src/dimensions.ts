import { bytesOf, decodeHead } from "@toolpipe/core/internal";
import { mimeTypeOf } from "@toolpipe/core/kit";
import { imageDimensionsFromData } from "image-dimensions";

export interface ImageDimensions {
  width: number;
  height: number;
}

/**
 * The numbers of bytes that are decoded, one after another, until an image's dimensions are found. A JPEG
 * states them only after its EXIF data and colour profile.
 */
const HEAD_SIZES = [512, 16 * 1024, 256 * 1024, 4 * 1024 * 1024];

const MEASURABLE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp", "image/avif", "image/heic"];

/**
 * Reads an image's width and height in pixels from its header. Returns `undefined` for an unsupported format
 * or a broken header.
 */
export function dimensionsOf(base64: string): ImageDimensions | undefined {
  if (!MEASURABLE_TYPES.includes(mimeTypeOf(base64) ?? "")) return undefined;
  for (const size of HEAD_SIZES) {
    const head = decodeHead(base64, size);
    const dimensions = measure(bytesOf(head));
    if (dimensions || head.length < size) return dimensions;
  }
  return undefined;
}

function measure(bytes: Uint8Array): ImageDimensions | undefined {
  try {
    return imageDimensionsFromData(bytes);
  } catch {
    return undefined; // The bytes end in the middle of a header field.
  }
}
