import { POINTER_KEY } from "../contract/marks.js";
import type { ContentBlock, TextContent, ToolResult } from "../contract/mcp.js";
import { literalAt } from "../json/digits.js";
import { utf8Length } from "../json/size.js";
import { stringifyExact } from "../json/stringify.js";
import { jsonEqual, omit } from "../json/values.js";
import { appendBlocks, cutOf, withCut } from "../notes/cut.js";
import { Lifter } from "../payload/lifter.js";
import { addedText, blocksOf, isText } from "../protocol/blocks.js";
import { holdsForModel } from "./holds.js";
import { withoutUsersCopies } from "./users-copies.js";

/**
 * What a model that reads the blocks alone lacks of a result's structured content: its JSON, with a placeholder for each
 * payload, unless the blocks hold that; and a block for each of those payloads that has none. `advice` says where
 * a reader finds such a payload, if not in that block.
 */
export function structuredAsText(
  result: ToolResult,
  advice?: string,
  stringify = stringifyExact,
): { json: string | undefined; payloads: ContentBlock[]; value?: unknown } {
  const { structuredContent } = result;
  // A text that repeated it before it was cut still does, in its pages.
  if (structuredContent === undefined || cutOf(result)?.cut.repeated)
    return { json: undefined, payloads: [] };
  const content = blocksOf(result) ?? [];
  const lifter = new Lifter(content, { advice });
  const value = lifter.fromValue(withoutUsersCopies(result));
  const isHeld =
    holdsForModel(content, structuredContent) ||
    (value !== structuredContent && holdsForModel(content, value));
  const json = isHeld ? undefined : (literalAt(result, "structuredContent") ?? stringify(value));
  return { json, payloads: lifter.blocks(), value };
}

/** What each block of JSON was written from, which saves writing megabytes again to learn that. */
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
 * The block that repeats a result's structured content for a reader who has both; `undefined` if the blocks hold it. It
 * points to the structured content for payloads, and for all of it if that has more than `maxBytes`.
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
 * The result without a block that points to the structured content, for a stage that is about to take that away. The
 * block's mark has the length of its text, so that it stays once another stage has put words of its own into it.
 */
export function withoutPointer(result: ToolResult): ToolResult {
  const content = (result.structuredContent !== undefined && blocksOf(result)) || [];
  const index = content.findLastIndex(
    (block) => isText(block) && block._meta?.[POINTER_KEY] === block.text.length,
  );
  return index < 0 ? result : { ...result, content: content.toSpliced(index, 1) };
}

/** The result with its structured content in the blocks, and no longer beside them. */
export function moveStructuredToText(result: ToolResult, stringify?: (value: unknown) => string): ToolResult {
  if (result.structuredContent === undefined) return result;
  const plain = withoutPointer(result);
  const { json, payloads, value } = structuredAsText(plain, undefined, stringify);
  const rest = omit(plain, "structuredContent");
  // The text has a placeholder for each of the user's blocks, so one that only the structured content has must stay.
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
  return new Lifter([]).fromValue(value) !== value;
}
