import { bytesOf, decodeHead } from "@toolpipe/core/internal";
import { mimeTypeOf } from "@toolpipe/core/kit";
import { imageDimensionsFromData } from "image-dimensions";

export interface Dimensions {
  width: number;
  height: number;
}

/** How much of an image is read, in turn, to find its size. A JPEG's comes after its EXIF data and profile. */
const HEAD_SIZES = [512, 16 * 1024, 256 * 1024, 4 * 1024 * 1024];

const SIZED = ["image/png", "image/jpeg", "image/gif", "image/webp", "image/avif", "image/heic"];

/** An image's size in pixels, from its header; `undefined` for other formats and for a broken header. */
export function dimensionsOf(base64: string): Dimensions | undefined {
  if (!SIZED.includes(mimeTypeOf(base64) ?? "")) return undefined;
  for (const size of HEAD_SIZES) {
    const head = decodeHead(base64, size);
    const dimensions = measure(bytesOf(head));
    if (dimensions || head.length < size) return dimensions;
  }
  return undefined;
}

function measure(bytes: Uint8Array): Dimensions | undefined {
  try {
    return imageDimensionsFromData(bytes);
  } catch {
    return undefined; // Cut off in the middle of a field.
  }
}
