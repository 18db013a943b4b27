// Generated images and texts for the suites. A flat string is one that V8 holds in one piece, as it does for
// parsed JSON.

import { randomBytes } from "node:crypto";
import type { ImageContent } from "@toolpipe/core";
import sharp, { type Sharp } from "sharp";
import { noisePng } from "./noise-png.js";

/** An image block of about `size` bytes of base64, as a flat string like one off the wire. */
export function noiseImage(size: number): ImageContent {
  return { type: "image", data: noisePng(size), mimeType: "image/png" };
}

/** `size` characters of one line over and over, as a flat string. */
export function textOf(line: string, size: number): string {
  return Buffer.alloc(size, line).toString();
}

/** A picture that compresses like a photograph, being soft shapes under grain. */
export async function photo(width: number, height: number): Promise<Sharp> {
  const shapes = sharp(randomBytes(64 * 64 * 3), { raw: { width: 64, height: 64, channels: 3 } });
  const pixels = await shapes.resize(width, height, { fit: "fill" }).raw().toBuffer();
  const grain = randomBytes(pixels.length);
  return sharp(
    pixels.map((value, index) => 0.9 * value + 0.1 * (grain[index] ?? 0)),
    { raw: { width, height, channels: 3 } },
  );
}
