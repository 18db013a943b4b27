// The blocks of a GIF are those of https://www.w3.org/Graphics/GIF/spec-gif89a.txt.
import { decodeBase64, encodeBase64 } from "@toolpipe/core/internal";
import { mimeTypeOf } from "@toolpipe/core/kit";

const [EXTENSION, IMAGE, TRAILER] = [0x21, 0x2c, 0x3b];

export interface Animation {
  frames: number;
  /** A GIF of the first frame alone, in base64. No pixel is decoded for it. */
  firstFrame(): string;
}

/** `undefined` for anything but a GIF of several frames. */
export function animationIn(base64: string): Animation | undefined {
  const gif = framesIn(base64);
  return gif && gif.frames > 1 ? gif : undefined;
}

/** `undefined` for anything but a GIF. */
export function framesIn(base64: string): (Animation & { isCutOff: boolean }) | undefined {
  const bytes = mimeTypeOf(base64) === "image/gif" && decodeBase64(base64);
  if (!bytes) return undefined;
  const paletteSize = (flags = 0): number => (flags & 0x80 ? 3 * 2 ** ((flags & 7) + 1) : 0);
  let [frames, firstEnd, isCutOff] = [0, 0, false];
  for (let at = 13 + paletteSize(bytes[10]); at < bytes.length && bytes[at] !== TRAILER; at++) {
    const isImage = bytes[at] === IMAGE;
    // Decoders skip stray bytes between blocks.
    if (!isImage && bytes[at] !== EXTENSION) continue;
    at += isImage ? 11 + paletteSize(bytes[at + 9]) : 2;
    // A block's data comes in pieces that each open with their length, and ends with an empty one.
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
