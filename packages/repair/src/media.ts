import { encodeBase64, inlineUri, payloadBlock, splitDataUrl, toBase64 } from "@toolpipe/core/internal";
import { isRecord, mimeTypeOf, omit } from "@toolpipe/core/kit";
import { asString, type Draft } from "./draft.js";
import { mendLink } from "./link.js";
import { percentDecoded } from "./percent.js";
import type { Place } from "./place.js";

/** Longer text that is neither base64 nor prose is a damaged payload, which must stay out of a model's text. */
const MAX_QUOTED = 200;

export function mendMedia(draft: Draft, place: Place): boolean {
  draft.rename("mime_type", "mimeType");
  if (draft.fields.data === undefined || draft.fields.data === null) adoptOtherShapes(draft);
  draft.optional("mimeType", asString);
  const { type, data: given } = draft.fields;
  const label = draft.fields.mimeType as string | undefined;

  if (typeof given === "string" && /^(?:https?|file):\/\/\S+$/i.test(given.slice(0, 8192))) {
    draft.fields = { ...omit(draft.fields, "data"), uri: given };
    return mendLink(draft);
  }
  const payload = readPayload(given, label);
  if (!payload) {
    if (typeof given !== "string") return false;
    const quoted = given.length <= MAX_QUOTED || / \S+ /.test(given.slice(0, MAX_QUOTED));
    if (!quoted) draft.keep("data", given);
    const said = quoted ? given : `${given.length} characters, left out`;
    draft.fields = {
      ...omit(omit(draft.fields, "data"), "mimeType"),
      text: place.asText(`[Not base64 in ${label ?? "media"}: ${said}]`),
    };
    draft.setType("text");
    return true;
  }

  const { data, mimeType } = payload;
  const block = payloadBlock(data, mimeType, inlineUri(place.index));
  // A label that the bytes don't contradict is the server's to choose.
  const stays =
    (type === "image" || type === "audio") &&
    (block.type === type || (mimeType === label && label !== undefined));
  draft.setType(stays ? type : block.type);
  const isMedia = stays || block.type !== "resource";
  draft.set("data", isMedia ? data : undefined);
  draft.set("mimeType", isMedia ? mimeType : undefined);
  if (!isMedia) draft.set("resource", block.resource);
  return true;
}

/** Mends the blob of an embedded resource, whose label is optional, and may be vague. */
export function mendBlob(contents: Draft): boolean {
  const { blob, mimeType: label } = contents.fields as { blob: unknown; mimeType?: string };
  const payload = readPayload(blob, label);
  if (payload) {
    contents.set("blob", payload.data);
    const isVague = label === undefined || label === "application/octet-stream";
    if (!isVague || payload.data !== blob) contents.set("mimeType", payload.mimeType);
  } else if (typeof blob === "string") {
    // Text that was never encoded.
    contents.set("blob", encodeText(blob));
  } else return false;
  return true;
}

/** The model APIs' shapes, which servers copy: `source: { data, media_type }`, `image_url: { url }` and the like. */
function adoptOtherShapes(draft: Draft): void {
  const key = ["source", "image_url", "input_audio", "image", "audio", "base64", "blob", "url", "uri"].find(
    (key) => draft.fields[key],
  );
  if (key === undefined) return;
  const value = draft.fields[key];
  draft.set(key, undefined);
  draft.set("data", isRecord(value) ? (value.data ?? value.url) : value);
  if (isRecord(value)) draft.set("mimeType", draft.fields.mimeType ?? value.media_type ?? value.mimeType);
}

/** Base64 and its true type, from the forms in which servers send bytes. */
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
  // Python's `str()` of bytes.
  const base64 = toBase64(head.startsWith("b'") && text.endsWith("'") ? text.slice(2, -1) : text);
  // A few words of letters alone would pass for base64.
  return base64 !== undefined && /\S +\S/.test(head) && !mimeTypeOf(base64) ? undefined : base64;
}

/** A `Buffer`, as it is or as its JSON, or a list of bytes. */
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

/** A `data:` URL that has its text percent-encoded, as is usual for SVG. */
function plainDataUrl(text: string): { mimeType: string; data: string } | undefined {
  const [header, mimeType = ""] = /^data:([^;,]*)[^,]*,/i.exec(text.slice(0, 256)) ?? [];
  return header ? { mimeType, data: encodeText(percentDecoded(text.slice(header.length))) } : undefined;
}

function encodeText(text: string): string {
  return encodeBase64(new TextEncoder().encode(text));
}
