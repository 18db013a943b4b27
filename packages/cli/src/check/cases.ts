// The test results that `toolpipe check --through` sends through a proxy or gateway, to see which features
// survive.

import { crc32 } from "node:zlib";
import type { Fields } from "@toolpipe/core/jsonrpc";
import { parseExact } from "@toolpipe/core/kit";

/** A result that the fixture server sends for `tool`, and the feature that it tests. */
export interface FidelityCase {
  tool: string;
  feature: string;
  result(): Fields;
  /** What has to arrive, if that is less than what was sent. */
  expected?: Fields;
}

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";
const WAV = "UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAIA+AAACABAAZGF0YQIAAAAAAA==";
const PDF = Buffer.from("%PDF-1.4\n%%EOF\n").toString("base64");
const TEXT = { type: "text", text: "Größe: 3 😀" };

/** Returns a result with a one-pixel PNG, padded with a comment chunk until its base64 has this size. */
function largeImage(mebibytes: number): Fields {
  const small = Buffer.from(PNG, "base64");
  // A PNG chunk has 12 bytes of length, type and CRC. It goes after the signature and header, which end at
  // 33.
  const chunk = Buffer.alloc(mebibytes * 0.75 * 2 ** 20 - small.length, "padding ");
  chunk.writeUInt32BE(chunk.length - 12);
  chunk.write("tEXtComment\0", 4, "latin1");
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  const data = Buffer.concat([small.subarray(0, 33), chunk, small.subarray(33)]).toString("base64");
  return { content: [{ type: "image", data, mimeType: "image/png" }] };
}

const blockCase = (tool: string, feature: string, fields: Fields): FidelityCase => ({
  tool,
  feature,
  result: () => ({ content: [fields] }),
});
const resultFieldCase = (tool: string, feature: string, fields: Fields): FidelityCase => ({
  tool,
  feature,
  result: () => ({ content: [TEXT], ...fields }),
});

export const CASES: FidelityCase[] = [
  blockCase("text", "text", TEXT),
  blockCase("image", "an image", { type: "image", data: PNG, mimeType: "image/png" }),
  blockCase("audio", "audio", { type: "audio", data: WAV, mimeType: "audio/wav" }),
  blockCase("link", "a resource link", {
    type: "resource_link",
    uri: "file:///a.csv",
    name: "a.csv",
    size: 12,
  }),
  blockCase("embedded_text", "embedded text", {
    type: "resource",
    resource: { uri: "file:///a.md", text: "# A" },
  }),
  blockCase("embedded_blob", "an embedded blob", {
    type: "resource",
    resource: { uri: "file:///a.pdf", mimeType: "application/pdf", blob: PDF },
  }),
  blockCase("annotations", "annotations", { ...TEXT, annotations: { audience: ["user"], priority: 0 } }),
  blockCase("block_meta", "a block's _meta", { ...TEXT, _meta: { "com.example/source": "shelf" } }),
  blockCase("unknown_block_field", "an unknown field of a block", { ...TEXT, language: "de" }),
  resultFieldCase("result_meta", "the result's _meta", { _meta: { "com.example/request": "r-1" } }),
  resultFieldCase("unknown_result_field", "an unknown field of the result", { cost: 3 }),
  resultFieldCase("error", "isError", { isError: true }),
  resultFieldCase("structured", "structured content", { structuredContent: { loaves: 3, kinds: ["rye"] } }),
  resultFieldCase(
    "large_integer",
    "an integer past 2^53",
    parseExact('{"structuredContent":{"id":9007199254740993}}') as Fields,
  ),
  {
    ...resultFieldCase("null_meta", "a result with _meta: null", { _meta: null }),
    expected: { content: [TEXT] },
  },
  { tool: "large_image", feature: "a 5 MiB image", result: () => largeImage(5) },
  { tool: "huge_image", feature: "a 12 MiB image", result: () => largeImage(12) },
  // Shows whether the connection has survived the 12 MiB message.
  blockCase("afterwards", "the call after that", TEXT),
];
