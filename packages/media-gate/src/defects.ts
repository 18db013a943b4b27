// Detects images and PDFs that are empty, mislabelled or truncated. A model's API rejects a whole request for
// one such file. The bad block stays in the conversation's history, so every later request is rejected too.
import { decodeHead, essenceOf, type Payload } from "@toolpipe/core/internal";
import { mimeTypeOf } from "@toolpipe/core/kit";
import { framesIn } from "./gif.js";

interface EndOfFileCheck {
  /** Matches the last bytes of a typical intact file. */
  usual: RegExp;
  /**
   * Searches the whole file for its end marker, because some writers append data after it, as a phone appends
   * a video to a photo. `file` has one character for each byte.
   */
  isCutOff(file: string, base64: string): boolean;
}

/** How many characters at the end of the base64 are decoded and tested against `usual`. */
const TAIL_LENGTH = 64;

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: these match bytes, not text
const END_CHECKS = new Map<string, EndOfFileCheck>([
  ["image/png", { usual: /IEND/, isCutOff: (file) => !file.includes("IEND") }],
  [
    "image/jpeg",
    { usual: /\xff\xd9\0*$/, isCutOff: (file) => !file.includes("\xff\xd9", startOfScan(file)) },
  ],
  ["image/gif", { usual: /\0;$/, isCutOff: (_, base64) => !!framesIn(base64)?.isCutOff }],
  [
    "application/pdf",
    {
      usual: /%%EOF/,
      // A PDF is taken as complete if any part of a trailer follows its last object.
      isCutOff: (file) => !/trailer|startxref|%%EOF/.test(file.slice(file.lastIndexOf("endobj") + 1)),
    },
  ],
]);
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: these match bytes, not text

/** The types whose files always start with a signature that `mimeTypeOf` recognises. */
const TYPES_WITH_SIGNATURE = /^image\/(?:png|p?jpe?g|gif|webp)$|^application\/pdf$/;

/** The reason that a placeholder gives for each defect. */
export const DEFECTS = {
  empty: "the tool sent it empty",
  mislabelled: "its data is not of that type",
  cutOff: "its file is cut off",
};

export type PayloadDefect = keyof typeof DEFECTS;

/**
 * The defect that a payload's first or last bytes prove, if any. The whole payload is decoded only if its end
 * is unusual.
 */
export function defectOf({ data, mimeType: label = "" }: Payload): PayloadDefect | undefined {
  if (data === "") return TYPES_WITH_SIGNATURE.test(essenceOf(label)) ? "empty" : undefined;
  // A PDF may have some bytes before its header. A text or an archive may contain that header near its start
  // too, so the payload must also be labelled as a PDF.
  const isPdfWithPrefix = (): boolean =>
    essenceOf(label) === "application/pdf" && decodeHead(data, 1024).includes("%PDF-");
  const type = mimeTypeOf(data) ?? (isPdfWithPrefix() ? "application/pdf" : undefined);
  if (!type) return TYPES_WITH_SIGNATURE.test(essenceOf(label)) ? "mislabelled" : undefined;
  const endCheck = END_CHECKS.get(type);
  // A WebP has no end marker, so its size is compared with the one in its header.
  const isCutOff = endCheck
    ? !endCheck.usual.test(decodeHead(data.slice(-TAIL_LENGTH), TAIL_LENGTH)) &&
      endCheck.isCutOff(decodeHead(data, data.length), data)
    : type === "image/webp" && data.length * 0.75 < lengthOfRiff(data);
  return isCutOff ? "cutOff" : undefined;
}

/**
 * The offset of a JPEG's start-of-scan marker, where the picture's data begins. The search for the end marker
 * starts there, because a thumbnail in an earlier segment has an end marker of its own. Each of those
 * segments states its length.
 */
function startOfScan(jpeg: string): number {
  let at = 2;
  while (jpeg[at] === "\xff" && jpeg[at + 1] !== "\xda")
    at += jpeg[at + 1] === "\xff" ? 1 : 2 + 256 * jpeg.charCodeAt(at + 2) + (jpeg.charCodeAt(at + 3) || 0);
  return Number.isNaN(at) ? jpeg.length : at;
}

/** The file size, in bytes, that a WebP's RIFF header states. */
function lengthOfRiff(base64: string): number {
  return (
    8 + [...decodeHead(base64, 8).slice(4, 8)].reduceRight((size, byte) => size * 256 + byte.charCodeAt(0), 0)
  );
}
