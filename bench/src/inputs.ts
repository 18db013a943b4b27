import { randomBytes } from "node:crypto";
import type { ImageContent } from "@toolpipe/core";

/** An image block of about `size` bytes of base64: a PNG signature and noise, as a flat string like one off the wire. */
export function noiseImage(size: number): ImageContent {
  const bytes = randomBytes(Math.floor(size / 4) * 3);
  bytes.write("\x89PNG\r\n\x1a\n", "latin1");
  return { type: "image", data: bytes.toString("base64"), mimeType: "image/png" };
}

/** `size` characters of one line over and over, as a flat string. */
export function textOf(line: string, size: number): string {
  return Buffer.alloc(size, line).toString();
}
