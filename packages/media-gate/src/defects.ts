// A model's API refuses a whole request for one image or PDF that is none, or only half of one. The bad block stays in the
// history, so every later request is refused too.
import { decodeHead, essenceOf, type Payload } from "@toolpipe/core/internal";
import { mimeTypeOf } from "@toolpipe/core/kit";
import { framesIn } from "./gif.js";

interface Ending {
  /** How a sound file usually ends. */
  usual: RegExp;
  /** Some writers leave bytes after the end, such as a phone's video after a photo. This looks for the end in the whole file. */
  isCutOff(file: string, base64: string): boolean;
}

const TAIL_LENGTH = 64;

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: these match bytes, not text
const ENDINGS = new Map<string, Ending>([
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
      isCutOff: (file) => !/trailer|startxref|%%EOF/.test(file.slice(file.lastIndexOf("endobj") + 1)),
    },
  ],
]);
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: these match bytes, not text

/** The types whose files always begin in a way that `mimeTypeOf` knows. */
const KNOWN_BY_START = /^image\/(?:png|p?jpe?g|gif|webp)$|^application\/pdf$/;

export const DEFECTS = {
  empty: "the tool sent it empty",
  mislabelled: "its data is not of that type",
  cutOff: "its file is cut off",
};

export type Defect = keyof typeof DEFECTS;

/** What a payload's first or last bytes prove to be wrong with it. Only one with an unusual end is looked at whole. */
export function defectOf({ data, mimeType: label = "" }: Payload): Defect | undefined {
  if (data === "") return KNOWN_BY_START.test(essenceOf(label)) ? "empty" : undefined;
  // A PDF may have some bytes before its header. A text or an archive may have that header near its start too.
  const isLatePdf = (): boolean =>
    essenceOf(label) === "application/pdf" && decodeHead(data, 1024).includes("%PDF-");
  const type = mimeTypeOf(data) ?? (isLatePdf() ? "application/pdf" : undefined);
  if (!type) return KNOWN_BY_START.test(essenceOf(label)) ? "mislabelled" : undefined;
  const ending = ENDINGS.get(type);
  const isCutOff = ending
    ? !ending.usual.test(decodeHead(data.slice(-TAIL_LENGTH), TAIL_LENGTH)) &&
      ending.isCutOff(decodeHead(data, data.length), data)
    : type === "image/webp" && data.length * 0.75 < lengthOfRiff(data);
  return isCutOff ? "cutOff" : undefined;
}

/** A JPEG's thumbnail has an end of its own, in one of the segments before the picture. Each of those opens with its length. */
function startOfScan(jpeg: string): number {
  let at = 2;
  while (jpeg[at] === "\xff" && jpeg[at + 1] !== "\xda")
    at += jpeg[at + 1] === "\xff" ? 1 : 2 + 256 * jpeg.charCodeAt(at + 2) + (jpeg.charCodeAt(at + 3) || 0);
  return Number.isNaN(at) ? jpeg.length : at;
}

function lengthOfRiff(base64: string): number {
  return (
    8 + [...decodeHead(base64, 8).slice(4, 8)].reduceRight((size, byte) => size * 256 + byte.charCodeAt(0), 0)
  );
}
