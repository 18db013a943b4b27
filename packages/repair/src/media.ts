// Repairs image and audio blocks, and the blobs of resources. MCP requires plain base64 with a MIME type, but
// servers also send `data:` URLs, base64url, unpadded base64, raw bytes, SVG markup and the image shapes of
// model APIs.

import { encodeBase64, inlineUri, payloadBlock, splitDataUrl, toBase64 } from "@toolpipe/core/internal";
import { isRecord, mimeTypeOf, omit } from "@toolpipe/core/kit";
import type { BlockRepairContext } from "./block-context.js";
import { asString, type Draft } from "./draft.js";
import { repairLink } from "./link.js";
import { percentDecoded } from "./percent.js";

/**
 * The most characters of invalid `data` that are quoted in a text block, unless the data is prose. Anything
 * longer is damaged media, which must stay out of the text that a model reads.
 */
const MAX_QUOTED = 200;

/**
 * Repairs an image or audio block. A missing or wrong MIME type is taken from the first bytes, and the block
 * gets the type that suits it. A URL as `data` becomes a link, and a string that is not base64 becomes text
 * that says so. Returns `false` if `data` is neither bytes nor a string.
 */
export function repairMedia(draft: Draft, context: BlockRepairContext): boolean {
  draft.rename("mime_type", "mimeType");
  if (draft.fields.data === undefined || draft.fields.data === null) adoptModelApiShape(draft);
  draft.repairOptional("mimeType", asString);
  const { type, data: given } = draft.fields;
  const label = draft.fields.mimeType as string | undefined;

  if (typeof given === "string" && /^(?:https?|file):\/\/\S+$/i.test(given.slice(0, 8192))) {
    draft.fields = { ...omit(draft.fields, "data"), uri: given };
    return repairLink(draft);
  }
  const payload = readPayload(given, label);
  if (!payload) {
    if (typeof given !== "string") return false;
    // Data with a word between two spaces is prose, and is quoted whole.
    const quoted = given.length <= MAX_QUOTED || / \S+ /.test(given.slice(0, MAX_QUOTED));
    if (!quoted) draft.keepInvalid("data", given);
    const shown = quoted ? given : `${given.length} characters, left out`;
    draft.fields = {
      ...omit(omit(draft.fields, "data"), "mimeType"),
      text: context.asText(`[Not base64 in ${label ?? "media"}: ${shown}]`),
    };
    draft.setType("text");
    return true;
  }

  const { data, mimeType } = payload;
  const block = payloadBlock(data, mimeType, inlineUri(context.index));
  // The block keeps its type if its bytes suit that type, or don't contradict the MIME type that the server
  // declared.
  const keepsType =
    (type === "image" || type === "audio") &&
    (block.type === type || (mimeType === label && label !== undefined));
  draft.setType(keepsType ? type : block.type);
  const isMedia = keepsType || block.type !== "resource";
  draft.set("data", isMedia ? data : undefined);
  draft.set("mimeType", isMedia ? mimeType : undefined);
  if (!isMedia) draft.set("resource", block.resource);
  return true;
}

/**
 * Repairs the `blob` of a resource, whose MIME type is optional and may be generic. Returns `false` if the
 * blob is neither bytes nor a string.
 */
export function repairBlob(contents: Draft): boolean {
  const { blob, mimeType: label } = contents.fields as { blob: unknown; mimeType?: string };
  const payload = readPayload(blob, label);
  if (payload) {
    contents.set("blob", payload.data);
    // A missing or generic MIME type is replaced only if the blob itself had to change, so that a valid
    // resource stays the same.
    const isVague = label === undefined || label === "application/octet-stream";
    if (!isVague || payload.data !== blob) contents.set("mimeType", payload.mimeType);
  } else if (typeof blob === "string") {
    // The server has sent plain text without encoding it.
    contents.set("blob", encodeText(blob));
  } else return false;
  return true;
}

/**
 * Fills in `data` and `mimeType` from the shapes of the model APIs, which servers copy: `source: { data,
 * media_type }`, `image_url: { url }` and the like.
 */
function adoptModelApiShape(draft: Draft): void {
  const key = ["source", "image_url", "input_audio", "image", "audio", "base64", "blob", "url", "uri"].find(
    (key) => draft.fields[key],
  );
  if (key === undefined) return;
  const value = draft.fields[key];
  draft.set(key, undefined);
  draft.set("data", isRecord(value) ? (value.data ?? value.url) : value);
  if (isRecord(value)) draft.set("mimeType", draft.fields.mimeType ?? value.media_type ?? value.mimeType);
}

/** Returns standard base64 and its real MIME type, from any of the forms in which servers send bytes. */
function readPayload(
  given: unknown,
  label: string | undefined,
): { data: string; mimeType?: string } | undefined {
  const url = typeof given === "string" ? (splitDataUrl(given) ?? plainDataUrl(given)) : undefined;
  const data = typeof given === "string" ? fromString(url?.data ?? given) : fromBytes(given);
  return data === undefined
    ? undefined
    : { data, mimeType: mimeTypeOf(data, url?.mimeType.toWellFormed() || label || undefined) ?? label };
}

function fromString(text: string): string | undefined {
  const head = text.slice(0, 80);
  if (/^\s*</.test(head) && mimeTypeOf(encodeText(text.slice(0, 1024))) === "image/svg+xml")
    return encodeText(text);
  // Python's `str()` of a bytes object wraps the base64 in `b'…'`.
  const base64 = toBase64(head.startsWith("b'") && text.endsWith("'") ? text.slice(2, -1) : text);
  // A few words without punctuation are valid base64 too, so a text with spaces counts only if it decodes to
  // a known file format.
  return base64 !== undefined && /\S +\S/.test(head) && !mimeTypeOf(base64) ? undefined : base64;
}

/**
 * Encodes bytes that are given as a `Uint8Array`, an `ArrayBuffer`, the JSON of a `Buffer`, or an array of
 * numbers.
 */
function fromBytes(given: unknown): string | undefined {
  if (given instanceof Uint8Array) return encodeBase64(given);
  if (given instanceof ArrayBuffer) return encodeBase64(new Uint8Array(given));
  const bytes = isRecord(given) && given.type === "Buffer" ? given.data : given;
  const areBytes =
    Array.isArray(bytes) &&
    bytes.length > 0 &&
    bytes.every((byte) => typeof byte === "number" && byte === (byte & 0xff));
  return areBytes ? encodeBase64(Uint8Array.from(bytes)) : undefined;
}

/** Reads a `data:` URL whose content is percent-encoded text and not base64, as is usual for SVG. */
function plainDataUrl(text: string): { mimeType: string; data: string } | undefined {
  const [header, mimeType = ""] = /^data:([^;,]*)[^,]*,/i.exec(text.slice(0, 256)) ?? [];
  return header ? { mimeType, data: encodeText(percentDecoded(text.slice(header.length))) } : undefined;
}

function encodeText(text: string): string {
  return encodeBase64(new TextEncoder().encode(text));
}
