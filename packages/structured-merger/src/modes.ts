// The implementation of each `mode` of `structuredMerger`. A mode returns the same result object if it has
// nothing to do.

import { type ContentBlock, type Context, isFor, type TextContent, type ToolResult } from "@toolpipe/core";
import {
  appendBlocks,
  inexactNumbers,
  isPlaceholder,
  isRecord,
  isStateless,
  isText,
  jsonIn,
  mapStrings,
  moveStructuredToText,
  redundantTexts,
  structuredAsBlock,
} from "@toolpipe/core/kit";

type MergerMode = (
  result: ToolResult,
  content: ContentBlock[],
  settings: { maxBytes: number; context: Context },
) => ToolResult;

/**
 * Appends the structured content as a JSON text block, unless the blocks already have it. The specification
 * recommends that copy: https://modelcontextprotocol.io/specification/2025-11-25/server/tools
 */
export const merge: MergerMode = (result, content, { maxBytes }) => {
  const added = structuredAsBlock(result, maxBytes);
  const isSameText = (block: ContentBlock): boolean =>
    isText(block) && block.text === added?.text && isFor(block, "assistant");
  return !added || content.some(isSameText) ? result : appendBlocks(result, [added]);
};

/**
 * The tool's text blocks for the model. A placeholder doesn't count, since it only says that something is
 * missing.
 */
function textsForModel(content: ContentBlock[]): TextContent[] {
  return content.filter(isText).filter((block) => isFor(block, "assistant") && !isPlaceholder(block));
}

/** Merges only if the tool gave the model no text. */
export const fallback: MergerMode = (result, content, settings) =>
  textsForModel(content).length > 0 ? result : merge(result, content, settings);

/**
 * Moves the structured content into the blocks. The text becomes the only copy, so `maxBytes` doesn't apply,
 * and each base64 payload that has no block gets one.
 */
export const textOnly: MergerMode = (result) => moveStructuredToText(result);

/** Removes the text blocks that only repeat the structured content. */
export const dedupe: MergerMode = (result, content) => {
  const { structuredContent } = result;
  if (structuredContent === undefined) return result;
  const redundant = redundantTexts(content, structuredContent);
  let known: Set<string> | undefined;
  const strings = (): Set<string> => (known ??= stringsIn(structuredContent));
  const onlyRepeats = (block: ContentBlock): boolean =>
    isText(block) &&
    redundant.has(block) &&
    // The block must have only `type` and `text`. Annotations, `_meta` and unknown fields say something that
    // the structured content doesn't.
    Object.values(block).filter((field) => field !== undefined).length === 2 &&
    // Clients round large integers in structured content, so a text that has one is kept, unless the
    // structured content has that same text as a string.
    (inexactNumbers(block.text).length === 0 || strings().has(block.text));
  const kept = content.filter((block) => !onlyRepeats(block));
  return kept.length === content.length ? result : { ...result, content: kept };
};

function stringsIn(value: unknown): Set<string> {
  const strings = new Set<string>();
  mapStrings(value, (text) => {
    strings.add(text);
    return text;
  });
  return strings;
}

/**
 * Fills in missing structured content from the only text block, if that is JSON and parsing rounds no number.
 */
export const derive: MergerMode = (result, content, { context }) => {
  // An error's JSON is seldom what the tool's schema describes, and SDK v1 would reject it for that.
  if (result.structuredContent !== undefined || result.isError) return result;
  const [only, ...others] = textsForModel(content);
  const json = only && others.length === 0 ? jsonIn(only.text) : undefined;
  if (!json || inexactNumbers(json.source).length > 0) return result;
  const { side, protocolVersion } = context;
  // Before protocol version 2026-07-28, structured content has to be an object, so any other value is
  // wrapped. With neither a `side` nor a version, the result isn't going over MCP, and needs no wrapper.
  const objectsOnly = (side !== undefined || protocolVersion !== undefined) && !isStateless(protocolVersion);
  return {
    ...result,
    structuredContent: objectsOnly && !isRecord(json.value) ? { result: json.value } : json.value,
  };
};
