// `budget` treats a result as one long text, which it cuts and which the `read_result` tool returns in pages.
// This file defines that text, as one "segment" for each block.

import type { ContentBlock, ToolResult } from "../contract/mcp.js";
import { stringifyExact } from "../json/stringify.js";
import { isRecord, omit } from "../json/values.js";
import { payloadOf } from "../payload/payload.js";
import { placeholderText } from "../payload/placeholder.js";
import { isForUserAlone } from "../protocol/audience.js";
import { addedText, textOf } from "../protocol/blocks.js";
import { structuredAsText } from "./as-text.js";

/** The part of a result's text that comes from one block. */
export interface Segment {
  block: ContentBlock;
  text: string;
  /**
   * Where the segment starts in the text of the tool's own result; `undefined` if a stage has changed or
   * added it since the result was cut.
   */
  offset: number | undefined;
  /**
   * How many characters a stage has put before the tool's own text since the result was cut, such as a line
   * with a resource's URI.
   */
  lead: number;
  /** Whether the segment is the JSON of the structured content, and not one of the result's blocks. */
  isStructured: boolean;
}

const IN_THE_WHOLE = "it is in the whole result";

/**
 * Splits a result into the segments of its text: its blocks, separated by line breaks, and then its
 * structured content unless the blocks hold that. Base64 media becomes a placeholder. A model reads this text
 * and all that is derived from it, so user-only blocks are left out.
 */
export function segmentsOf(result: ToolResult): Segment[] {
  const content = (result.content ?? []).filter((block) => !isForUserAlone(block));
  const { json } = structuredAsText(result, IN_THE_WHOLE);
  let offset = 0;
  return (json === undefined ? content : [...content, addedText(json)]).map((block, index) => {
    const payload = payloadOf(block);
    const text = payload
      ? placeholderText({ ...payload, size: payload.data.length }, IN_THE_WHOLE)
      : (readText(block) ?? "");
    const segment = { block, text, offset, lead: 0, isStructured: index === content.length };
    offset += text.length + 1;
    return segment;
  });
}

export function joinSegments(segments: Segment[]): string {
  return segments.map(({ text }) => text).join("\n");
}

/**
 * The text that a model reads for a block: its text, `undefined` for media, and its JSON for any other block.
 */
export function readText(block: ContentBlock): string | undefined {
  if (payloadOf(block)) return undefined;
  return textOf(block) ?? stringifyExact(isRecord(block) ? omit(omit(block, "_meta"), "annotations") : block);
}
