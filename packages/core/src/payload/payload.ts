// A payload is base64 media: an image, audio or another file. This folder recognises payloads, in blocks and
// inside strings, detects their types, and replaces them with placeholders. Without it, base64 would reach a
// model as text, which it can't read and which fills its context.

import { asString, isRecord } from "../json/values.js";
import { splitDataUrl } from "./base64.js";
import { mayBeOfficeFile, mimeTypeOf } from "./mime.js";
import { BASE64_PLACEHOLDER } from "./placeholder.js";

/** The base64 in an image, an audio block or an embedded blob. Its size, as hosts count it, is `data.length`. */
export interface Payload {
  type: "image" | "audio" | "resource";
  data: string;
  /** The MIME type that the block declares, which may be wrong. */
  mimeType?: string;
  uri?: string;
}

/**
 * The payload of an image, audio or embedded blob block; `undefined` for any other block, however malformed.
 */
export function payloadOf(block: unknown): Payload | undefined {
  if (!isRecord(block)) return undefined;
  const { type, data, resource } = block;
  if (type === "image" || type === "audio") {
    return typeof data === "string" ? { type, data, mimeType: asString(block.mimeType) } : undefined;
  }
  if (type !== "resource" || !isRecord(resource) || typeof resource.blob !== "string") return undefined;
  return { type, data: resource.blob, mimeType: asString(resource.mimeType), uri: asString(resource.uri) };
}

const BASE64 = /^[A-Za-z0-9+/_\r\n-]+=*\s*$/;
const MEDIA_TYPES = ["image", "audio"] as const;
const SAMPLE = 256;
/**
 * The shortest base64 that counts as a payload because of its first bytes. Shorter strings may be ids, hashes
 * or tokens, which a model has to be able to read.
 */
const MIN_WITH_SIGNATURE = 40;
/** The shortest base64 that counts as a payload when nothing shows its type. */
const MIN_UNLABELLED = 4096;

/**
 * Recognises a string in JSON that is a payload as a whole: a `data:` URL, the data of an object shaped like
 * a block, base64 of a known file format, or a long run of base64. Only the two ends of the string are
 * examined.
 */
export function payloadInString(
  text: string,
  parent?: Record<string, unknown>,
  key?: string,
): Payload | undefined {
  const declared = asString(parent?.mimeType ?? parent?.mime_type ?? parent?.media_type);
  const isMedia = parent?.type === "image" || parent?.type === "audio";
  // `isBody`: the string is where a block or resource has its base64. It then counts at any length, unless it
  // is our own placeholder.
  const isBody =
    key === "blob" ? !!(declared ?? parent?.uri) : key === "data" && (isMedia || isBinary(declared));
  if (isBody ? text === BASE64_PLACEHOLDER : text.length < MIN_WITH_SIGNATURE) return undefined;

  const url = splitDataUrl(text);
  const data = url?.data ?? text;
  const head = data.slice(0, SAMPLE);
  if (!BASE64.test(head) || (data.length > SAMPLE && !BASE64.test(data.slice(-SAMPLE)))) return undefined;
  const mimeType = mimeTypeOf(data, url?.mimeType || (isBody ? declared : undefined));
  // An MP3's signature has only two bytes, and one random id or cursor in 13,000 starts with them. So an MP3
  // also has to be long.
  const isKnown = mimeType !== undefined && (mimeType !== "audio/mpeg" || data.length >= MIN_UNLABELLED);
  if (!url && !isBody && !isKnown && !mayBeOfficeFile(data) && !isUnlabelledBase64(data, head))
    return undefined;
  const type = MEDIA_TYPES.find((each) => mimeType?.startsWith(`${each}/`)) ?? "resource";
  return { type, data, mimeType };
}

function isBinary(mimeType: string | undefined): boolean {
  return mimeType !== undefined && !/^text\/|json|xml$/i.test(mimeType);
}

/**
 * Whether a long string looks like base64 of an unknown format. Hex, a DNA sequence and a list of words use
 * the base64 alphabet too, but don't mix upper and lower case on long lines.
 */
function isUnlabelledBase64(data: string, head: string): boolean {
  return data.length >= MIN_UNLABELLED && /^\S{60}/.test(head) && /[a-z]/.test(head) && /[A-Z]/.test(head);
}
