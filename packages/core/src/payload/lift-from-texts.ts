// "Lifts" payloads (base64 media) out of text blocks: each moves into a block of its own, and leaves a
// placeholder in the text. A model can then see an image as an image, and doesn't spend tokens on base64.

import type { ContentBlock, TextContent, ToolResult } from "../contract/mcp.js";
import { endOfString, jsonIn, stringAt } from "../json/text.js";
import { isForUserAlone } from "../protocol/audience.js";
import { blocksOf, isText, mapBlocks, textOf } from "../protocol/blocks.js";
import { hasBase64Run } from "./base64.js";
import { copiedIn } from "./copies.js";
import { PayloadLifter } from "./lifter.js";
import { type Payload, payloadOf } from "./payload.js";

export interface LiftFromTextsOptions {
  /** Selects the payloads to lift. `isNew` is false for a payload that already has a block. */
  wanted(payload: Payload, isNew: boolean): boolean;
  /** The most payloads that get a new block. The others stay in their texts. Unlimited by default. */
  maxCount?: number;
  /**
   * The shortest base64 that can be wanted, in characters. A text with no run of base64 that long is not
   * parsed.
   */
  minLength: number;
  /**
   * The shortest payload that is lifted if it is a `data:` URL or is in the middle of a text, in characters.
   */
  minInline: number;
}

/**
 * Base64 that is broken into lines still has this many characters in a row. In JSON, its escaped line breaks
 * count as part of the run.
 */
const SHORTEST_LINE = 40;

/** The base64 of a PNG, JPEG, GIF or WebP in the middle of prose. */
const IN_PROSE =
  /(?<![A-Za-z0-9+/]|base64,)(?:iVBORw0KGgo|\/9j\/|R0lGOD|UklGR)[A-Za-z0-9+/][A-Za-z0-9+/]*=*/g;

/**
 * Moves each wanted payload in a text block into its own block, which follows that text and gets its
 * annotations.
 */
export function liftFromTexts(result: ToolResult, lifting: LiftFromTextsOptions): ToolResult {
  const { maxCount = Infinity, minLength, minInline } = lifting;
  const blocks = blocksOf(result);
  const mayHavePayload = (block: ContentBlock): block is TextContent =>
    isText(block) && hasBase64Run(block.text, minLength);
  if (!blocks?.some(mayHavePayload)) return result;
  const inBlocks = new Set(blocks.map((block) => payloadOf(block)?.data));
  const lifted = new Set<string>();
  function wanted(payload: Payload): boolean {
    const isNew = !inBlocks.has(payload.data) && !lifted.has(payload.data);
    if ((isNew && lifted.size >= maxCount) || !lifting.wanted(payload, isNew)) return false;
    if (isNew) lifted.add(payload.data);
    return true;
  }
  const lifter = new PayloadLifter(blocks, { wanted, minInline });
  // `from` and `to` give the range of `added` (below) that was lifted from each block.
  const steps = blocks.map((block) => {
    const from = lifted.size;
    if (!mayHavePayload(block)) return { block, from, to: from };
    const text = lift(block.text, lifter, minInline);
    return { block: text === block.text ? block : { ...block, text }, from, to: lifted.size };
  });
  if (steps.every(({ block }, index) => block === blocks[index])) return result;

  // With `[]`, the lifter marks no block as user-only. The annotations are set below.
  const added = lifter.blocks([]);
  // A payload gets only one block. If it came from a user-only text but a text for the model has it too, the
  // block must not be marked as user-only.
  const fromUserOnlyTexts = steps
    .flatMap(({ block, from, to }) => (isForUserAlone(block) ? added.slice(from, to) : []))
    .map((block) => ({ block, data: payloadOf(block)?.data ?? "" }));
  const modelsTexts = blocks.filter((block) => isText(block) && !isForUserAlone(block)).map(textOf);
  const alsoForModel = new Set(Array.from(copiedIn(modelsTexts, fromUserOnlyTexts), ({ block }) => block));
  const content = steps.flatMap(({ block, from, to }): ContentBlock[] => [
    block,
    ...added
      .slice(from, to)
      .map((each) =>
        block.annotations && !alsoForModel.has(each) ? { ...each, annotations: block.annotations } : each,
      ),
  ]);
  // A second pass replaces any other copies of the payloads that now have blocks, also in the middle of
  // prose.
  const copies = new PayloadLifter(content, { wanted, minInline });
  return mapBlocks({ ...result, content }, (block) => {
    const text = isText(block) && copies.fromString(block.text);
    return isText(block) && text && text !== block.text ? { ...block, text } : block;
  });
}

/**
 * Lifts the payloads out of one text. It recurses into JSON strings, which may hold JSON again, as in a
 * gateway's response.
 */
function lift(text: string, lifter: PayloadLifter, minInline: number): string {
  if (text.length < minInline && text.startsWith("data:")) return text;
  const json = jsonIn(text);
  if (!json)
    return lifter
      .fromString(text)
      .replace(IN_PROSE, (run) => (run.length < minInline ? run : lifter.fromString(run)));
  const start = text.indexOf(json.source);
  const lifted = mapJsonStrings(json.source, (inner) =>
    hasBase64Run(inner, SHORTEST_LINE) ? lift(inner, lifter, minInline) : inner,
  );
  return lifted === json.source
    ? text
    : text.slice(0, start) + lifted + text.slice(start + json.source.length);
}

/**
 * Maps the strings of valid JSON text in place, so that its formatting and the digits of its numbers are
 * kept.
 */
function mapJsonStrings(json: string, map: (text: string) => string): string {
  let mapped = "";
  let copied = 0;
  for (let start = json.indexOf('"'); start >= 0; ) {
    const end = endOfString(json, start);
    const text = stringAt(json, start, end);
    const replacement = map(text);
    if (replacement !== text) {
      mapped += json.slice(copied, start) + JSON.stringify(replacement);
      copied = end;
    }
    start = json.indexOf('"', end);
  }
  return mapped + json.slice(copied);
}
