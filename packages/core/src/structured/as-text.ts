import { literalAt } from "../json/digits.js";
import { utf8Length } from "../json/size.js";
import { stringifyExact } from "../json/stringify.js";
import { omit } from "../json/values.js";
import { appendBlocks, cutOf, withCut } from "../offload/cut.js";
import { Lifter } from "../payload/lifter.js";
import { payloadOf } from "../payload/payload.js";
import { addedText } from "../payload/placeholder.js";
import { blocksOf, isText, mapBlocks, textOf, withText } from "../protocol/blocks.js";
import type { ContentBlock, ToolResult } from "../protocol/types.js";
import { holds } from "./holds.js";

export interface AsTextOptions {
  /** Where a reader finds a payload that no block carries. By default, in one of `payloads`. */
  advice?: string;
  stringify?(value: unknown): string;
}

/**
 * What a reader of the blocks alone lacks of a result's structured content: its JSON, with a placeholder for each
 * payload, unless the blocks hold that; and a block for each of those payloads that has none.
 */
export function structuredAsText(
  result: ToolResult,
  { advice, stringify = stringifyExact }: AsTextOptions = {},
): { json: string | undefined; payloads: ContentBlock[] } {
  const { structuredContent } = result;
  // A text that repeated it before it was cut still does, in its pages.
  if (structuredContent === undefined || cutOf(result)?.cut.repeated)
    return { json: undefined, payloads: [] };
  const content = blocksOf(result) ?? [];
  const lifter = new Lifter(content, { advice });
  const value = lifter.fromValue(structuredContent);
  const isHeld = holds(content, structuredContent) || (value !== structuredContent && holds(content, value));
  const json = isHeld ? undefined : (literalAt(result, "structuredContent") ?? stringify(value));
  return { json, payloads: lifter.blocks() };
}

const POINTER = "see structuredContent";
const TOO_LONG = new RegExp(
  `^\\[The structured content, \\d+ bytes of JSON, is too long to repeat here; ${POINTER}\\.\\]$`,
);

/**
 * The text that repeats a result's structured content for a reader who has both; `undefined` if the blocks hold it. It
 * points to the structured content for payloads, and for all of it if that has more than `maxBytes`.
 */
export function textBesideStructured(result: ToolResult, maxBytes = Infinity): string | undefined {
  const { json } = structuredAsText(result, { advice: POINTER });
  const size = utf8Length(json ?? "");
  if (size <= maxBytes) return json;
  return `[The structured content, ${size} bytes of JSON, is too long to repeat here; ${POINTER}.]`;
}

/**
 * The result without a block of `textBesideStructured` that points to the structured content, for a stage that is
 * about to take that away. The block may be from another process, so it is known by its text.
 */
export function withoutPointer(result: ToolResult): ToolResult {
  if (result.structuredContent === undefined) return result;
  const content = blocksOf(result) ?? [];
  const index = content.findLastIndex((block) => isText(block) && block.text.includes(POINTER));
  const text = textOf(content[index]);
  if (text === undefined) return result;
  const rest = { ...result, content: content.toSpliced(index, 1) };
  const isPointer =
    TOO_LONG.test(text) || (hasPayloads(result.structuredContent) && text === textBesideStructured(rest));
  return isPointer ? rest : result;
}

/** The result with its structured content in the blocks, and no longer beside them. */
export function moveStructuredToText(
  result: ToolResult,
  options?: Pick<AsTextOptions, "stringify">,
): ToolResult {
  if (result.structuredContent === undefined) return result;
  const plain = withoutPointer(result);
  const { json, payloads } = structuredAsText(plain, options);
  const rest = omit(plain, "structuredContent");
  const moved = appendBlocks(rest, json === undefined ? [] : [addedText(json), ...payloads]);
  const cut = cutOf(result)?.cut;
  return cut ? withCut(moved, { ...cut, structured: "gone" }) : moved;
}

/** A text that repeats the structured content repeats its payloads too. This gives each a block instead. */
export function liftRepeatedPayloads(result: ToolResult): ToolResult {
  const { content, structuredContent } = result;
  if (!hasPayloads(structuredContent)) return result;
  const lifter = new Lifter(content);
  lifter.fromValue(structuredContent);
  const buried = lifter.blocks();
  const carriers = [...content, ...buried];
  const known = new Set(carriers.map((block) => payloadOf(block)?.data));
  const copies = new Lifter(carriers, { wanted: ({ data }) => known.has(data) });
  const lifted = mapBlocks(result, (block) => {
    const text = textOf(block);
    const rest = text && copies.fromString(text);
    return rest && rest !== text ? withText(block, rest) : block;
  });
  return lifted === result ? result : appendBlocks(lifted, buried);
}

/** Whether a JSON value has base64 in it that a model should not be given as text. */
export function hasPayloads(value: unknown): boolean {
  return new Lifter([]).fromValue(value) !== value;
}
