// A result as pieces for people to read, on the page of a recording and in `check --show`.
import type { ContentBlock, ToolResult } from "@toolpipe/core";
import { beginsAsText, decodeHead, essenceOf, keysOf, type Payload, toBase64 } from "@toolpipe/core/internal";
import { blocksOf, isRecord, mimeTypeOf, omit, payloadOf, stringifyExact, textOf } from "@toolpipe/core/kit";
import { sizeInWords } from "../record/words.js";
import type { Part } from "./page/data.js";

/** What a browser shows with no script and no request. An SVG is shown as its text. */
const PLAIN_IMAGE = /^image\/(?:png|jpeg|gif|webp|avif|bmp)$/;

export function jsonPart(label: string, value: unknown): Part {
  return { kind: "json", label, body: stringifyExact(value) };
}

/** All of a result, however malformed. */
export function partsOfResult(result: ToolResult): Part[] {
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

export function partOfBlock(block: ContentBlock): Part {
  const [text, payload] = [textOf(block), payloadOf(block)];
  const uri =
    block?.type === "resource" && isRecord(block.resource) ? `resource ${block.resource.uri}` : undefined;
  if (text !== undefined)
    return { kind: "text", label: `${uri ?? "text"}, ${sizeInWords(Buffer.byteLength(text))}`, body: text };
  if (payload) return partOfPayload(uri ?? payload.type, payload);
  return jsonPart(block?.type === "resource_link" ? "link" : "a block of no known form", block);
}

function partOfPayload(name: string, payload: Payload): Part {
  const data = toBase64(payload.data);
  const labelled = `${name}, ${payload.mimeType ?? "with no type"}`;
  if (data === undefined) return { kind: "text", label: `${labelled}, not base64`, body: payload.data };
  const mimeType = essenceOf(mimeTypeOf(data, payload.mimeType) ?? "");
  const truly = mimeType === essenceOf(payload.mimeType ?? "") ? "" : ` (its bytes are ${mimeType})`;
  const label = `${labelled}${truly}, ${sizeInWords(payload.data.length)}`;
  if (PLAIN_IMAGE.test(mimeType)) return { kind: "image", label, body: data, mimeType };
  if (/^audio\/[\w.+-]+$/.test(mimeType)) return { kind: "audio", label, body: data, mimeType };
  const isText = mimeType !== "application/pdf" && beginsAsText(decodeHead(data, 1024), mimeType);
  return isText
    ? { kind: "text", label, body: Buffer.from(data, "base64").toString() }
    : { kind: "label", label };
}

/** The fields of a block that its own part doesn't show. */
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

function otherFields(label: string, fields: object): Part[] {
  return keysOf({ ...fields }).length > 0 ? [jsonPart(label, fields)] : [];
}
