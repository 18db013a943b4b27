// Counts a GIF's frames, detects truncation and extracts the first frame, all without decoding pixels. The
// format is specified in https://www.w3.org/Graphics/GIF/spec-gif89a.txt.
import { decodeBase64, encodeBase64 } from "@toolpipe/core/internal";
import { mimeTypeOf } from "@toolpipe/core/kit";

const [EXTENSION, IMAGE, TRAILER] = [0x21, 0x2c, 0x3b];

export interface GifAnimation {
  frames: number;
  /** Returns a GIF that has only the first frame, in base64. */
  firstFrame(): string;
}

/**
 * Parses an animated GIF. Returns `undefined` for a GIF with fewer than two frames, and for any other data.
 */
export function animationIn(base64: string): GifAnimation | undefined {
  const gif = framesIn(base64);
  return gif && gif.frames > 1 ? gif : undefined;
}

/** Walks through the blocks of a GIF, animated or not. Returns `undefined` for any other data. */
export function framesIn(base64: string): (GifAnimation & { isCutOff: boolean }) | undefined {
  const bytes = mimeTypeOf(base64) === "image/gif" && decodeBase64(base64);
  if (!bytes) return undefined;
  const paletteSize = (flags = 0): number => (flags & 0x80 ? 3 * 2 ** ((flags & 7) + 1) : 0);
  let [frames, firstEnd, isCutOff] = [0, 0, false];
  // The header has 13 bytes and an optional palette. An image block has 11 and a palette before its data.
  for (let at = 13 + paletteSize(bytes[10]); at < bytes.length && bytes[at] !== TRAILER; at++) {
    const isImage = bytes[at] === IMAGE;
    // Decoders skip stray bytes between blocks.
    if (!isImage && bytes[at] !== EXTENSION) continue;
    at += isImage ? 11 + paletteSize(bytes[at + 9]) : 2;
    // A block's data is a series of sub-blocks that each start with their length. An empty sub-block ends it.
    while (bytes[at]) at += (bytes[at] as number) + 1;
    isCutOff = at >= bytes.length;
    if (isImage && ++frames === 1) firstEnd = at + 1;
  }
  return {
    frames,
    isCutOff: isCutOff || frames === 0,
    firstFrame() {
      const still = new Uint8Array(firstEnd + 1).fill(TRAILER);
      still.set(bytes.subarray(0, firstEnd));
      return encodeBase64(still);
    },
  };
}
