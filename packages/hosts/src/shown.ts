// Predicts from a host's profile what its model gets of a result. `toolpipe check` and `toolpipe view`
// display this.

import type { ContentBlock, Tool, ToolResult } from "@toolpipe/core";
import { asPlainText } from "@toolpipe/core/internal";
import { isText, stringifyExact, textOf } from "@toolpipe/core/kit";
import {
  displayModeOf,
  handlingOf,
  isEmptyMedia,
  isInBlocks,
  kindOf,
  refusedType,
} from "./host-behaviour.js";
import { failsOn, withValidBlocks } from "./losses.js";
import type { Traits } from "./profile.js";
import { type TextLimit, textLimitsOf, toolLimitOf } from "./text-limits.js";

/**
 * The blocks that a host would give its model for a result, as far as its profile says. Blocks that the host
 * converts to text are text, dropped blocks are absent, and the list is empty if the call fails. A profile
 * doesn't record the host's own wording, the order of the blocks, or which part of a long text is kept, so a
 * long text is shown from its start up to the limit. `lossesOn` says what is missing.
 *
 * @example
 * shownOn(hostProfiles["codex-cli"], {
 *   content: [{ type: "text", text: "Rye" }],
 *   structuredContent: { loaves: 3 },
 * });
 * // [{ type: "text", text: '{"loaves":3}' }]
 */
export function shownOn(host: Traits, received: ToolResult, tool?: Tool): ContentBlock[] {
  const result = withValidBlocks(received);
  if (failsOn(host, result, tool)) return [];
  const limits = textLimitsOf(host, result.isError, toolLimitOf(host, tool));
  return limits.reduce(truncateToLimit, blocksBeforeLimits(host, result));
}

function blocksBeforeLimits(host: Traits, result: ToolResult): ContentBlock[] {
  const { content, structuredContent, isError } = result;
  const shown = displayModeOf(host, result);
  if (shown === "json") return [asJson(result)];
  if (host.showsJson) return [asJson(content)];
  const blocks = content.flatMap((block) => shownBlock(host, block, isError));
  if (structuredContent === undefined) return blocks;
  const data = asJson(structuredContent);
  if (shown === "content") return host.showsLoneData && !isError && content.length === 0 ? [data] : blocks;
  if (shown === "structured") {
    const keptMedia = content.filter((block) => host.keepsMedia && !isText(block));
    return [...keptMedia.flatMap((block) => shownBlock(host, block, isError)), data];
  }
  // If the profile doesn't say what the host shows, don't claim that the model gets the same data twice.
  const isCopied = shown
    ? host.skipsExactCopy && content.some((block) => textOf(block) === textOf(data))
    : isInBlocks(result);
  return isCopied ? blocks : [...blocks, data];
}

function shownBlock(host: Traits, block: ContentBlock, isError: boolean | undefined): ContentBlock[] {
  if (isText(block)) return [asText(block.text)];
  const handling = handlingOf(host, kindOf(block), isError);
  if (handling === "json") return [asJson(block)];
  if (handling === "bare") return [asText(textOf(block) ?? "")];
  if (handling !== "reads" || isEmptyMedia(block) || refusedType(host, block)?.byHost) return [];
  const line = asPlainText(block);
  return [line === undefined ? block : asText(line)];
}

/** Truncates the blocks' texts where the limit is used up, which a binary search finds. */
function truncateToLimit(blocks: ContentBlock[], { max, count, isPerText }: TextLimit): ContentBlock[] {
  let room = max;
  return blocks.flatMap((block) => {
    const text = textOf(block);
    if (text === undefined) return block;
    if (isPerText) room = max;
    if (room < 0) return [];
    const left = room;
    room -= count(text);
    if (room >= 0) return block;
    let [fits, tooLong] = [0, text.length];
    while (tooLong - fits > 1) {
      const middle = (fits + tooLong) >> 1;
      if (count(text.slice(0, middle)) <= left) fits = middle;
      else tooLong = middle;
    }
    // A cut between the halves of a surrogate pair would leave half a character.
    return asText(text.slice(0, fits).replace(/\p{Cs}$/u, ""));
  });
}

const asText = (text: string): ContentBlock => ({ type: "text", text });
const asJson = (value: unknown): ContentBlock => asText(stringifyExact(value));
