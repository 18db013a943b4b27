// Compares a result's blocks with its structured content, to learn whether one of them already "holds"
// (contains all the information of) the other. Stages use this to avoid sending a model the same data twice,
// without dropping any.

import type { ContentBlock } from "../contract/mcp.js";
import { compareDigits } from "../json/numbers.js";
import { jsonIn } from "../json/text.js";
import { hasToJson, isRecord, jsonEqual, keysOf, own } from "../json/values.js";
import { payloadOf } from "../payload/payload.js";
import { isForUserAlone } from "../protocol/audience.js";
import { bodyOf, isText, textOf } from "../protocol/blocks.js";

/**
 * Whether the blocks contain everything that the structured content does. Where a text is the JSON of the
 * structured content, it must also have every digit of large numbers.
 */
export function holds(content: ContentBlock[], structured: unknown): boolean {
  const { unwrapped, compare } = prepareComparison(structured);
  if (originalsOf(unwrapped, content) || itemBlocks(unwrapped, content, "valueHasMore")) return true;
  return content.some((block) => {
    const text = textOf(block);
    return text !== undefined && (compare(text)?.valueHasMore === false || isEnvelopeOf(text, structured));
  });
}

/**
 * Like `holds`, for what a model gets. A model may not be shown the user-only blocks, so their text doesn't
 * count. But if the structured content only repeats blocks, the answer is still true: otherwise a caller
 * would add it as text, and so show the user-only blocks to the model.
 */
export function holdsForModel(content: ContentBlock[], structured: unknown): boolean {
  if (!content.some(isForUserAlone)) return holds(content, structured);
  const shown = content.filter((block) => !isForUserAlone(block));
  return holds(shown, structured) || heldBlocks(content, structured) !== undefined;
}

/**
 * Whether a text is a gateway's `call_tool` envelope (a result as JSON text) that contains this structured
 * content.
 */
function isEnvelopeOf(text: string, structured: unknown): boolean {
  const envelope = text.startsWith('{"isError":') && jsonIn(text)?.value;
  return isRecord(envelope) && jsonEqual(envelope.structuredContent, structured);
}

/**
 * The text blocks that contain nothing beyond the structured content. A reader who gets the structured
 * content loses nothing without them.
 */
export function redundantTexts(content: ContentBlock[], structured: unknown): Set<ContentBlock> {
  const { unwrapped, compare } = prepareComparison(structured);
  const copied = new Set(originalsOf(unwrapped, content) ?? itemBlocks(unwrapped, content, "textHasMore"));
  return new Set(
    content.filter(
      (block) => isText(block) && (copied.has(block) || compare(block.text)?.textHasMore === false),
    ),
  );
}

/**
 * The Python SDK sends a list as one text block for each item, and again as structured content. This returns
 * those blocks if every item has one, in order. It also compares the digits of large numbers: `rejectIf` says
 * which side, the text or the list, must not have digits that the other lacks.
 */
function itemBlocks(
  list: unknown,
  content: ContentBlock[],
  rejectIf: "textHasMore" | "valueHasMore",
): ContentBlock[] | undefined {
  if (!Array.isArray(list) || list.length === 0 || list.length > content.length) return undefined;
  const blocks: ContentBlock[] = [];
  // How many more blocks may be something other than an item.
  let spare = content.length - list.length;
  for (const block of content) {
    const item: unknown = list[blocks.length];
    if (isText(block) && (block.text === item || isJsonOf(block.text, item))) blocks.push(block);
    else if (spare-- === 0) return undefined;
    if (blocks.length === list.length) break;
  }
  const json = blocks.flatMap((block, index) => (textOf(block) === list[index] ? [] : textOf(block)));
  return compareDigits(json.join(), list)[rejectIf] ? undefined : blocks;
}

function isJsonOf(text: string, value: unknown): boolean {
  const json = jsonIn(text);
  return json !== undefined && jsonEqual(json.value, value);
}

/**
 * For a text and a value that are equal as doubles: whether either has digits of large numbers that the other
 * lacks.
 */
type DigitComparison = { textHasMore: boolean; valueHasMore: boolean };

/**
 * Prepares structured content for comparison with many blocks. `unwrapped` is the structured content without
 * a wrapper such as `{ result: … }`. `compare` returns `undefined` for a text that differs from it. Apart
 * from the first two mismatches, a comparison costs time in line with the text's length.
 */
function prepareComparison(structured: unknown): {
  unwrapped: unknown;
  compare(text: string): DigitComparison | undefined;
} {
  const keys = isRecord(structured) ? keysOf(structured) : [];
  const inner = keys.length === 1 ? soleMemberOf(structured) : undefined;
  // JSON has at least a character for each value in it, which rules most texts out.
  let shortest = keys.length;
  let misses = 0;

  function compare(text: string): DigitComparison | undefined {
    if (text === structured || text === inner) return { textHasMore: false, valueHasMore: false };
    const json = text.length >= shortest && jsonIn(text);
    if (!json) return undefined;
    if (
      jsonEqual(json.value, structured) ||
      jsonEqual(json.value, inner) ||
      jsonEqual(soleMemberOf(json.value), structured)
    ) {
      return compareDigits(json.source, structured);
    }
    // Each mismatch may walk the whole value. So after two, its values are counted, which rules out more
    // texts by their length alone.
    if (++misses === 2) shortest = countValues(inner ?? structured);
    return undefined;
  }
  return { unwrapped: inner ?? structured, compare };
}

function countValues(value: unknown): number {
  if (typeof value !== "object" || value === null || hasToJson(value)) return value === undefined ? 0 : 1;
  return Object.values(value).reduce((count: number, member) => count + countValues(member), 1);
}

/**
 * The reverse of `holds`: if the structured content consists only of copies of blocks, returns the blocks of
 * `content` that it copies.
 */
export function heldBlocks(content: ContentBlock[], structured: unknown): ContentBlock[] | undefined {
  return originalsOf(soleMemberOf(structured) ?? structured, content);
}

function originalsOf(copies: unknown, content: ContentBlock[]): ContentBlock[] | undefined {
  const originals: ContentBlock[] = [];
  let at = -1;
  for (const copy of Array.isArray(copies) ? copies : [copies]) {
    if (bodyOf(copy) === undefined) return undefined;
    // Copies come in the order of the blocks, so the search continues from the last match.
    do at++;
    while (at < content.length && !isCopyOf(copy, content[at]));
    if (at === content.length) return undefined;
    originals.push(content[at] as ContentBlock);
  }
  return originals.length > 0 ? originals : undefined;
}

/**
 * A copy may omit fields of its block, but may add only annotations. If a block's media was withheld, the
 * block is now a placeholder text, and its copy is still a media block with that same text in place of the
 * base64.
 */
function isCopyOf(copy: unknown, block: unknown): boolean {
  if (!isRecord(copy) || !isRecord(block) || bodyOf(copy) !== bodyOf(block)) return false;
  if (isText(block) && payloadOf(copy)) return keysOf(copy).every((key) => PAYLOAD_FIELDS.includes(key));
  return isPartOf(copy, block);
}

/**
 * Whether each field of `copy` is in `whole`. Annotations are ignored: they only describe the content, and
 * stages and SDKs move and strip them.
 */
function isPartOf(copy: unknown, whole: unknown): boolean {
  if (!isRecord(copy) || !isRecord(whole)) return false;
  return keysOf(copy).every((key) => {
    if (key === "annotations") return true;
    return key === "resource"
      ? isPartOf(copy[key], whole[key]) || jsonEqual(copy[key], whole[key])
      : jsonEqual(copy[key], own(whole, key));
  });
}

const PAYLOAD_FIELDS = ["type", "data", "mimeType", "resource", "annotations", "_meta"];

/** The value inside an object that has just one key. */
function soleMemberOf(value: unknown): unknown {
  if (!isRecord(value)) return undefined;
  const [key, another] = keysOf(value);
  return key !== undefined && another === undefined ? value[key] : undefined;
}
