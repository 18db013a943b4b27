// A result can carry its data twice, in `content` blocks and in `structuredContent`, and many hosts show a
// model only one of the two. This folder compares them and converts between them, so that the model gets all
// of the data, and gets it once. This file turns structured content into blocks. A "payload" is base64 media,
// which must not become text.

import { POINTER_KEY } from "../contract/marks.js";
import type { ContentBlock, TextContent, ToolResult } from "../contract/mcp.js";
import { literalAt } from "../json/digits.js";
import { utf8Length } from "../json/size.js";
import { stringifyExact } from "../json/stringify.js";
import { jsonEqual, omit } from "../json/values.js";
import { appendBlocks, cutOf, withCut } from "../notes/cut.js";
import { PayloadLifter } from "../payload/lifter.js";
import { addedText, blocksOf, isText } from "../protocol/blocks.js";
import { holdsForModel } from "./holds.js";
import { withoutUsersCopies } from "./users-copies.js";

/**
 * Returns what a model that reads only the blocks would miss of the structured content. `json` is that
 * content with a placeholder for each payload, or `undefined` if the blocks already hold it. `payloads` has a
 * block for each payload that has none yet, and `value` is what `json` was serialised from. `advice` is the
 * placeholders' phrase for where to find such a payload, if not in its block.
 */
export function structuredAsText(
  result: ToolResult,
  advice?: string,
  stringify = stringifyExact,
): { json: string | undefined; payloads: ContentBlock[]; value?: unknown } {
  const { structuredContent } = result;
  // If the text repeated the structured content before it was cut, the model can still read all of it in the
  // stored result.
  if (structuredContent === undefined || cutOf(result)?.cut.repeated)
    return { json: undefined, payloads: [] };
  const content = blocksOf(result) ?? [];
  const lifter = new PayloadLifter(content, { advice });
  const value = lifter.fromValue(withoutUsersCopies(result));
  const isHeld =
    holdsForModel(content, structuredContent) ||
    (value !== structuredContent && holdsForModel(content, value));
  // The structured content may itself be a number that a double can't hold, whose digits the result keeps.
  const json = isHeld ? undefined : (literalAt(result, "structuredContent") ?? stringify(value));
  return { json, payloads: lifter.blocks(), value };
}

/**
 * The value that each JSON block was serialised from. It saves serialising megabytes again to compare the
 * two.
 */
const writtenFrom = new WeakMap<ContentBlock, unknown>();

function jsonBlock(json: string, value: unknown): TextContent {
  const block = addedText(json);
  writtenFrom.set(block, value);
  return block;
}

/** Whether a block is the JSON of this structured content, with no placeholder in it. */
export function isJsonBlockOf(block: ContentBlock, structured: unknown): boolean {
  if (structured === undefined || !isText(block)) return false;
  return writtenFrom.has(block)
    ? jsonEqual(writtenFrom.get(block), structured)
    : block.text === stringifyExact(structured);
}

const POINTER = "see structuredContent";

/**
 * Makes a text block that repeats a result's structured content as JSON; `undefined` if the blocks already
 * hold it. The result is meant to keep its structured content, so the block points to that for base64 media,
 * and for everything if the JSON exceeds `maxBytes`. By default there is no limit.
 */
export function structuredAsBlock(result: ToolResult, maxBytes = Infinity): TextContent | undefined {
  const { json, payloads, value } = structuredAsText(result, POINTER);
  if (json === undefined) return undefined;
  const size = utf8Length(json);
  if (size <= maxBytes && payloads.length === 0) return jsonBlock(json, value);
  const text =
    size <= maxBytes
      ? json
      : `[The structured content, ${size} bytes of JSON, is too long to repeat here; ${POINTER}.]`;
  return Object.assign(addedText(text), { _meta: { [POINTER_KEY]: text.length } });
}

/**
 * Removes the block that points to the structured content, for a stage that is about to remove that content.
 * The block's mark records the length of its text, so a block that another stage has since added to is kept.
 */
export function withoutPointer(result: ToolResult): ToolResult {
  const content = (result.structuredContent !== undefined && blocksOf(result)) || [];
  const index = content.findLastIndex(
    (block) => isText(block) && block._meta?.[POINTER_KEY] === block.text.length,
  );
  return index < 0 ? result : { ...result, content: content.toSpliced(index, 1) };
}

/**
 * Moves a result's structured content into its blocks: the JSON as text, and a block for each base64 payload.
 * Nothing is added if the blocks already hold it. `stringify` defaults to `stringifyExact`.
 */
export function moveStructuredToText(result: ToolResult, stringify?: (value: unknown) => string): ToolResult {
  if (result.structuredContent === undefined) return result;
  const plain = withoutPointer(result);
  const { json, payloads, value } = structuredAsText(plain, undefined, stringify);
  const rest = omit(plain, "structuredContent");
  // The JSON has a placeholder for each user-only block in it. If such a block exists only in the structured
  // content, it is added as a block, or it would be lost.
  const orphans: ContentBlock[] = [];
  withoutUsersCopies(plain, (copy) => orphans.push(copy));
  const moved = appendBlocks(
    rest,
    json === undefined ? [] : [jsonBlock(json, value), ...payloads, ...orphans],
  );
  const cut = cutOf(result)?.cut;
  return cut ? withCut(moved, { ...cut, structured: "gone" }) : moved;
}

/** Whether a JSON value has base64 in it that a model should not be given as text. */
export function hasPayloads(value: unknown): boolean {
  return new PayloadLifter([]).fromValue(value) !== value;
}
