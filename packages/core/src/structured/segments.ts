import type { ContentBlock, ToolResult } from "../contract/mcp.js";
import { stringifyExact } from "../json/stringify.js";
import { isRecord, omit } from "../json/values.js";
import { payloadOf } from "../payload/payload.js";
import { placeholderText } from "../payload/placeholder.js";
import { isForUserAlone } from "../protocol/audience.js";
import { addedText, textOf } from "../protocol/blocks.js";
import { structuredAsText } from "./as-text.js";

/** One block's share of a result's text. */
export interface Segment {
  block: ContentBlock;
  text: string;
  /** Where the segment starts in the text of the tool's own result; `undefined` if a stage has changed or added it since a cut. */
  offset: number | undefined;
  /** How many characters a stage has put before the tool's own since a cut, such as a line with a resource's URI. */
  lead: number;
  /** Whether the segment stands for the structured content, and is no block of the result's. */
  isStructured: boolean;
}

const IN_THE_WHOLE = "it is in the whole result";

/**
 * A result as the one text that `read_result` pages: its blocks, a line apart, and then its structured content
 * unless they hold that. Payloads have placeholders. A model reads this text and all that is made from it, so the
 * blocks that are for the user alone are no part of it.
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

/** What a model reads of a block: its text, nothing of media, and the JSON of anything else. */
export function readText(block: ContentBlock): string | undefined {
  if (payloadOf(block)) return undefined;
  return textOf(block) ?? stringifyExact(isRecord(block) ? omit(omit(block, "_meta"), "annotations") : block);
}
