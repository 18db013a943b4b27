import { decodeBase64, type Payload } from "@toolpipe/core/internal";

/** Whether a file ends as its format says, by type. Some writers leave a few bytes after the end. */
const ENDS: Record<string, (bytes: Uint8Array, tail: string) => boolean> = {
  "image/png": (_, tail) => tail.includes("IEND"),
  "image/jpeg": (_, tail) => tail.includes("\xff\xd9"),
  "image/gif": (_, tail) => tail.endsWith("\0;"),
  "image/webp": (bytes) =>
    bytes.length >= new DataView(bytes.buffer, bytes.byteOffset).getUint32(4, true) + 8,
};
const TAIL_BYTES = 64;

/** A log or a preview may hold only the start of an image, for which a model's API would refuse the whole request. */
export function isWholeImage({ data, mimeType = "" }: Payload): boolean {
  const bytes = decodeBase64(data);
  if (!bytes || bytes.length < 8) return false;
  return ENDS[mimeType]?.(bytes, String.fromCharCode(...bytes.subarray(-TAIL_BYTES))) ?? true;
}
