// Detects the type of a payload (base64 media) from its first bytes, since servers often label it wrongly.

import { decodeHead } from "./base64.js";

/**
 * A file format: its usual MIME type, the pattern of its first bytes, and the other MIME types that are
 * correct for such bytes.
 */
type SignatureEntry = [mimeType: string, signature: RegExp, alsoRight?: RegExp];

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: these match bytes, not text
const FORMATS: SignatureEntry[] = [
  ["image/png", /^\x89PNG\r\n\x1a\n/, /^image\/apng$/],
  ["image/jpeg", /^\xff\xd8\xff/],
  ["image/gif", /^GIF8[79]a/],
  ["image/webp", /^RIFF.{4}WEBP/s],
  ["image/bmp", /^BM.{4}\0{4}/s, /bmp$/],
  ["image/tiff", /^(?:II\*\0|MM\0\*)/, /^image\/(?:x-|dng)/],
  ["image/avif", /^.{4}ftypavi[fs]/s],
  ["image/heic", /^.{4}ftyphe(?:i[cxms]|v[cx])/s, /^image\/hei[cf]/],
  ["image/svg+xml", /^(?:\xef\xbb\xbf)?\s*(?:<[?!][^>]*>\s*)*<svg[\s>]/, /xml$|^text\//],
  ["application/pdf", /^%PDF-/, /pdf$|illustrator$|postscript$/],
  ["audio/wav", /^RIFF.{4}WAVE/s, /wave?$/],
  [
    "audio/mpeg",
    /^(?:ID3[\x02-\x04]|\xff[\xe3\xf2\xf3\xfa\xfb])/,
    /mp(?:eg)?3$|aac$|flac$|^audio\/(?:l\d+|pcm)$/,
  ],
  ["audio/flac", /^fLaC/, /flac$/],
  ["audio/ogg", /^OggS\0/, /ogg$|opus$|vorbis$|speex$/],
  ["audio/mp4", /^.{4}ftypM4A /s, /m4a$|aac$|mp4$/],
];
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: these match bytes, not text

/** A MIME type without its parameters, in lower case. */
export function essenceOf(mimeType: string): string {
  const end = mimeType.indexOf(";");
  return (end < 0 ? mimeType : mimeType.slice(0, end)).trim().toLowerCase();
}

/**
 * The MIME type of base64 data, detected from its first bytes. `label`, the declared type, is returned if it
 * is correct for those bytes, or if their format is not known here.
 */
export function mimeTypeOf(base64: string, label?: string): string | undefined {
  const format = formatOf(base64);
  if (!format) return label;
  const [mimeType, , alsoRight] = format;
  const essence = essenceOf(label ?? "");
  return essence === mimeType || alsoRight?.test(essence) ? label : mimeType;
}

function formatOf(base64: string): SignatureEntry | undefined {
  // Most payloads are PNG or JPEG, which can be recognised without decoding.
  if (base64.startsWith("iVBORw0KGgo")) return FORMATS[0];
  if (base64.startsWith("/9j/")) return FORMATS[1];
  let head = decodeHead(base64, 12);
  // Only markup needs more bytes, since an SVG's root element may follow a prolog and comments.
  if (/^[\s<\xef]/.test(head)) head = decodeHead(base64, 1024);
  return FORMATS.find(([, signature]) => signature.test(head));
}

/**
 * Whether a file is text, judged by `head`, a binary string of its first bytes. Text has no control
 * characters, or at most 2% if its MIME type says that it is text. UTF-16 has many, and is recognised by its
 * byte order mark or its charset.
 */
export function beginsAsText(head: string, mimeType = ""): boolean {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these match bytes, not text
  const controls = head.replace(/[^\x00-\x06\x0e-\x19\x1c-\x1f]/g, "").length;
  if (/^(?:\xff\xfe|\xfe\xff)/.test(head) || /charset="?utf-16/i.test(mimeType)) return true;
  const isLabelled = /^text\/|json|xml|yaml|csv|toml|sql|script/i.test(mimeType);
  return isLabelled ? controls <= head.length / 50 : controls === 0 && head !== "";
}

/** The charset that a MIME type names; empty if it names none. */
export function charsetOf(mimeType: string): string {
  return /;\s*charset="?([^";\s]+)/i.exec(mimeType)?.[1] ?? "";
}

/**
 * Whether base64 starts like an older binary Office file, or like a zip archive whose first entry is typical
 * of an Office or OpenDocument file.
 */
export function mayBeOfficeFile(base64: string): boolean {
  return (
    base64.startsWith("0M8R4KGxGu") ||
    (base64.startsWith("UEsDB") &&
      /^.{30}(?:\[Content_Types\]|_rels\/|docProps\/|word\/|xl\/|ppt\/|mimetype.{0,40}opendocument)/s.test(
        decodeHead(base64, 120),
      ))
  );
}
