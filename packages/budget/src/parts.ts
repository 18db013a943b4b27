import type { ContentBlock, ToolResult } from "@toolpipe/core";
import { addedText, holds, Lifter, payloadOf, placeholderText, stringifyExact } from "@toolpipe/core/kit";
import { readText } from "./meter.js";

/** The MIME type of a whole result in the store: its JSON, in UTF-8. */
export const RESULT_TYPE = "application/vnd.toolpipe.result+json";

/** One block's share of a result's text. */
export interface Part {
  block: ContentBlock;
  text: string;
  offset: number;
  /** Whether it stands for the structured content, and is no block of the result's. */
  isStructured: boolean;
}

const ELSEWHERE = "it is in the whole result";

/**
 * A result as the one text that `read_result` pages: its blocks, a line apart, and then its structured content
 * unless they hold that. Payloads have placeholders.
 */
export function partsOf({ content = [], structuredContent }: ToolResult): Part[] {
  const blocks = [...content];
  if (structuredContent !== undefined && !holds(content, structuredContent)) {
    blocks.push(
      addedText(stringifyExact(new Lifter([], { advice: ELSEWHERE }).fromValue(structuredContent))),
    );
  }
  let offset = 0;
  return blocks.map((block, index) => {
    const payload = payloadOf(block);
    const text = payload
      ? placeholderText({ ...payload, size: payload.data.length }, ELSEWHERE)
      : (readText(block) ?? "");
    const part = { block, text, offset, isStructured: index === content.length };
    offset += text.length + 1;
    return part;
  });
}

export function joined(parts: Part[]): string {
  return parts.map(({ text }) => text).join("\n");
}
