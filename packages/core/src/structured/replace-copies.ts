// After a stage has withheld a payload (base64 media), this file replaces its copies in the rest of the
// result, and keeps the result valid for the tool's `outputSchema`.

import type { ContentBlock, ToolResult } from "../contract/mcp.js";
import type { Awaitable, Context } from "../contract/middleware.js";
import { mapStrings, omit, unlessTooDeep } from "../json/values.js";
import { copyReplacer } from "../payload/copies.js";
import { IN_A_BLOCK } from "../payload/lifter.js";
import { payloadOf } from "../payload/payload.js";
import { BASE64_PLACEHOLDER, placeholder } from "../payload/placeholder.js";
import { blocksOf, bodyOf, mapBlocks, textOf, withText } from "../protocol/blocks.js";
import { moveStructuredToText } from "./as-text.js";
import { standInPicker, withoutRequiredStructuredContent } from "./schema.js";

/** A payload's base64, and the placeholder text that replaces it. */
export interface Replacement {
  data: string;
  text: string;
}

/**
 * Replaces the copies of payloads wherever a model may read them: in the blocks and in the structured
 * content. If the tool's `outputSchema` rejects the placeholder, the word "withheld" is used. If it rejects
 * that too, the structured content moves into the text, and the result is marked as an error so that clients
 * accept it.
 */
export function replaceCopies(
  result: ToolResult,
  replacements: Replacement[],
  context: Context,
): Awaitable<ToolResult> {
  const replace = copyReplacer(replacements, ({ text }) => text);
  const replaceStale = stalePlaceholderReplacer(result, replacements);
  const inBlocks = mapBlocks(result, (block) => replaceInBlock(block, (text) => replace(replaceStale(text))));
  const withPlaceholders = mapStringsUnlessTooDeep(result.structuredContent, replace);
  if (withPlaceholders === result.structuredContent) return inBlocks;

  return context.tool().then((tool) => {
    const changed = { ...inBlocks, structuredContent: withPlaceholders };
    if (!tool?.outputSchema) return changed;
    const pick = standInPicker(tool.outputSchema);
    const replaceByWord = copyReplacer(replacements, () => BASE64_PLACEHOLDER);
    let fitsSchema = true;
    const structuredContent = mapStringsUnlessTooDeep(result.structuredContent, (text) => {
      const standIn = replace(text);
      const picked = standIn === text ? text : pick(text, [standIn, replaceByWord(text)]);
      fitsSchema &&= picked !== undefined;
      return picked ?? text;
    });
    return fitsSchema
      ? { ...inBlocks, structuredContent }
      : withoutRequiredStructuredContent(moveStructuredToText(changed));
  });
}

/**
 * An earlier stage may have left a placeholder saying that one of these payloads is "sent as a block of its
 * own", which is no longer true. The returned function swaps it for the payload's new placeholder. They are
 * matched by size, so nothing is swapped if a remaining block has the same size.
 */
function stalePlaceholderReplacer(result: ToolResult, replacements: Replacement[]): (text: string) => string {
  const notes = new Map(replacements.map(({ data, text }) => [data.length, text]));
  for (const block of blocksOf(result) ?? []) notes.delete(payloadOf(block)?.data.length ?? -1);
  // A payload that came without padding has been padded in its block, so its size may have been rounded up.
  const noteFor = (size: number): string | undefined => notes.get(size) ?? notes.get(Math.ceil(size / 4) * 4);
  return (text) =>
    notes.size > 0 && text.includes(IN_A_BLOCK)
      ? text.replace(IN_A_BLOCK_PLACEHOLDER, (pointer, size: string) => noteFor(Number(size)) ?? pointer)
      : text;
}

const IN_A_BLOCK_PLACEHOLDER = new RegExp(
  `\\[\\w{1,40} withheld: (?:[^[\\]]{1,101}, )?(\\d+) bytes, ${IN_A_BLOCK}\\]`,
  "g",
);

function replaceInBlock(block: ContentBlock, replace: (text: string) => string): ContentBlock {
  const text = textOf(block);
  if (text !== undefined) {
    const rest = replace(text);
    return rest === text ? block : withText(block, rest);
  }
  if (payloadOf(block)) return block;
  // A link to a `data:` URL is no longer a link once its data is replaced, so it becomes a text block.
  const uri = block.type === "resource_link" ? bodyOf(block) : undefined;
  if (uri?.startsWith("data:") && replace(uri) !== uri) return placeholder(block, replace(uri));
  const fields = omit(omit(block, "type"), "_meta");
  const changed = mapStringsUnlessTooDeep(fields, replace);
  return changed === fields ? block : { ...block, ...(changed as object) };
}

function mapStringsUnlessTooDeep(value: unknown, map: (text: string) => string): unknown {
  return unlessTooDeep(value, () => mapStrings(value, map)) ?? value;
}
