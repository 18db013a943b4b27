import { asString, isRecord } from "../json/values.js";
import { splitDataUrl } from "./base64.js";
import { mayBeOfficeFile, mimeTypeOf } from "./mime.js";
import { BASE64_PLACEHOLDER } from "./placeholder.js";

/** The base64 in an image, an audio block or an embedded blob. Its size, as hosts count it, is `data.length`. */
export interface Payload {
  type: "image" | "audio" | "resource";
  data: string;
  /** The block's label, which may be wrong. */
  mimeType?: string;
  uri?: string;
}

/** A block's payload; `undefined` for any other block, however malformed. */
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
/** Shorter strings may be ids, hashes or tokens, which a model has to be able to read. */
const MIN_WITH_SIGNATURE = 40;
const MIN_UNLABELLED = 4096;

/**
 * The payload that a string inside JSON is, if it is one: a `data:` URL, the body of something shaped like a
 * block, base64 of a known file format, or a long run of base64. Only its two ends are looked at.
 */
export function buriedPayload(
  text: string,
  parent?: Record<string, unknown>,
  key?: string,
): Payload | undefined {
  const declared = asString(parent?.mimeType ?? parent?.mime_type ?? parent?.media_type);
  const isMedia = parent?.type === "image" || parent?.type === "audio";
  const isBody =
    key === "blob" ? !!(declared ?? parent?.uri) : key === "data" && (isMedia || isBinary(declared));
  if (isBody ? text === BASE64_PLACEHOLDER : text.length < MIN_WITH_SIGNATURE) return undefined;

  const url = splitDataUrl(text);
  const data = url?.data ?? text;
  const head = data.slice(0, SAMPLE);
  if (!BASE64.test(head) || (data.length > SAMPLE && !BASE64.test(data.slice(-SAMPLE)))) return undefined;
  const mimeType = mimeTypeOf(data, url?.mimeType || (isBody ? declared : undefined));
  // An MP3 is known by two bytes, with which one random id or cursor in 13,000 begins.
  const isKnown = mimeType !== undefined && (mimeType !== "audio/mpeg" || data.length >= MIN_UNLABELLED);
  if (!url && !isBody && !isKnown && !mayBeOfficeFile(data) && !isOpaque(data, head)) return undefined;
  const type = MEDIA_TYPES.find((each) => mimeType?.startsWith(`${each}/`)) ?? "resource";
  return { type, data, mimeType };
}

function isBinary(mimeType: string | undefined): boolean {
  return mimeType !== undefined && !/^text\/|json|xml$/i.test(mimeType);
}

/** Hex, a DNA sequence and a list of words are in the base64 alphabet too, but not in both cases on long lines. */
function isOpaque(data: string, head: string): boolean {
  return data.length >= MIN_UNLABELLED && /^\S{60}/.test(head) && /[a-z]/.test(head) && /[A-Z]/.test(head);
}
