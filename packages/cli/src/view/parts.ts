// Splits a tool result into labelled parts for people to read, on the page of `toolpipe view` and in `check
// --show`.
import type { ContentBlock, ToolResult } from "@toolpipe/core";
import { beginsAsText, decodeHead, essenceOf, keysOf, type Payload, toBase64 } from "@toolpipe/core/internal";
import { blocksOf, isRecord, mimeTypeOf, omit, payloadOf, stringifyExact, textOf } from "@toolpipe/core/kit";
import { truncatedCharacterCount, withoutTruncationMarkers } from "../record/shorten.js";
import { sizeInWords } from "../record/words.js";
import type { DisplayPart } from "./page/data.js";

/**
 * The image types that a browser shows without running a script or making a request. An SVG is shown as its
 * text.
 */
const PLAIN_IMAGE = /^image\/(?:png|jpeg|gif|webp|avif|bmp)$/;

export interface SizedPart extends DisplayPart {
  /** Set for a part that is not meant for a model, such as `_meta`. It doesn't count toward sizes. */
  isNotForModel?: true;
  /** The decoded size of an image, audio or another file, which is counted separately from text. */
  mediaBytes?: number;
}

export function jsonPart(label: string, value: unknown): SizedPart {
  return { kind: "json", label, body: stringifyExact(value) };
}

/** Returns parts that cover everything in a result, however malformed it is. */
export function partsOfResult(result: ToolResult): SizedPart[] {
  const blocks = blocksOf(result);
  if (!blocks) return [jsonPart("not a valid result", result)];
  const { structuredContent } = result;
  const rest = ["content", "structuredContent"].reduce(omit, result);
  return [
    ...blocks.flatMap((block) => [
      partOfBlock(block),
      ...otherFields("the block's other fields", restOf(block)),
    ]),
    ...(structuredContent === undefined ? [] : [jsonPart("structured content", structuredContent)]),
    ...otherFields("the result's other fields", rest),
  ];
}

export function partOfBlock(block: ContentBlock): SizedPart {
  const [text, payload] = [textOf(block), payloadOf(block)];
  const uri = block?.type === "resource" && isRecord(block.resource) ? String(block.resource.uri) : undefined;
  const name = uri === undefined ? (payload?.type ?? "text") : `resource ${uri}`;
  if (text !== undefined)
    return { kind: "text", label: `${name}, ${sizeInWords(Buffer.byteLength(text))}`, body: text, uri };
  if (payload) return { ...partOfPayload(name, payload), uri };
  return jsonPart(block?.type === "resource_link" ? "link" : "a block of no known form", block);
}

/**
 * Returns the part for base64 content. The recorder may have truncated it, and then only its size is shown.
 */
function partOfPayload(name: string, payload: Payload): SizedPart {
  const data = toBase64(payload.data);
  const labelled = `${name}, ${payload.mimeType ?? "with no type"}`;
  if (data === undefined) {
    const missing = truncatedCharacterCount(payload.data);
    if (missing === 0) return { kind: "text", label: `${labelled}, not base64`, body: payload.data };
    const mediaBytes = Math.floor(((withoutTruncationMarkers(payload.data).length + missing) * 3) / 4);
    return {
      kind: "label",
      label: `${labelled}, ${sizeInWords(mediaBytes)}, too large to be recorded`,
      mediaBytes,
    };
  }
  const mediaBytes = Buffer.byteLength(data, "base64");
  const mimeType = essenceOf(mimeTypeOf(data, payload.mimeType) ?? "");
  const truly = mimeType === essenceOf(payload.mimeType ?? "") ? "" : ` (its bytes are ${mimeType})`;
  const label = `${labelled}${truly}, ${sizeInWords(mediaBytes)}`;
  if (PLAIN_IMAGE.test(mimeType)) return { kind: "image", label, body: data, mimeType, mediaBytes };
  if (/^audio\/[\w.+-]+$/.test(mimeType)) return { kind: "audio", label, body: data, mimeType, mediaBytes };
  const isText = mimeType !== "application/pdf" && beginsAsText(decodeHead(data, 1024), mimeType);
  return isText
    ? { kind: "text", label, body: Buffer.from(data, "base64").toString() }
    : { kind: "label", label, mediaBytes };
}

/** Returns the fields of a block that `partOfBlock` doesn't show. */
function restOf(block: ContentBlock): object {
  const isText = textOf(block) !== undefined;
  if (!isText && !payloadOf(block)) return {};
  const shown = isText ? ["text"] : ["data", "blob", "mimeType"];
  if (block.type !== "resource") return ["type", ...shown].reduce(omit, block);
  const resource = ["uri", ...shown].reduce(omit, block.resource);
  return {
    ...["type", "resource"].reduce(omit, block),
    resource: keysOf({ ...resource }).length > 0 ? resource : undefined,
  };
}

function otherFields(label: string, fields: object): SizedPart[] {
  return keysOf({ ...fields }).length > 0 ? [{ ...jsonPart(label, fields), isNotForModel: true }] : [];
}
