import type { ContentBlock, Tool, ToolResult } from "@toolpipe/core";
import { asPlainText } from "@toolpipe/core/internal";
import { isText, stringifyExact, textOf } from "@toolpipe/core/kit";
import { failsOn, withValidBlocks } from "./losses.js";
import type { Traits } from "./profile.js";
import { fateOf, isEmptyMedia, isInBlocks, kindOf, refusedType, shownOf } from "./reading.js";
import { type TextLimit, textLimitsOf, toolLimitOf } from "./text-limits.js";

/**
 * The blocks that a host would give its model of a result, as far as its profile tells: what it turns into text is
 * text, and what it drops is gone. The words that it writes round them are not known, nor their order, nor which
 * part of a long text it keeps, so that is shown up to its limit. `lossesOn` says what is missing.
 *
 * @example
 * shownOn(hostProfiles["codex-cli"], { content: [{ type: "text", text: "Rye" }], structuredContent: { loaves: 3 } });
 * // [{ type: "text", text: '{"loaves":3}' }]
 */
export function shownOn(host: Traits, received: ToolResult, tool?: Tool): ContentBlock[] {
  const result = withValidBlocks(received);
  if (failsOn(host, result, tool)) return [];
  const limits = textLimitsOf(host, result.isError, toolLimitOf(host, tool));
  return limits.reduce(upToLimit, uncut(host, result));
}

function uncut(host: Traits, result: ToolResult): ContentBlock[] {
  const { content, structuredContent, isError } = result;
  const shown = shownOf(host, result);
  if (shown === "json") return [asJson(result)];
  if (host.showsJson) return [asJson(content)];
  const blocks = content.flatMap((block) => shownBlock(host, block, isError));
  if (structuredContent === undefined) return blocks;
  const data = asJson(structuredContent);
  if (shown === "content") return host.showsLoneData && !isError && content.length === 0 ? [data] : blocks;
  if (shown === "structured") {
    const beside = content.filter((block) => host.keepsMedia && !isText(block));
    return [...beside.flatMap((block) => shownBlock(host, block, isError)), data];
  }
  // Where it isn't known which half is shown, the model is not said to get the same twice.
  const isCopied = shown
    ? host.skipsExactCopy && content.some((block) => textOf(block) === textOf(data))
    : isInBlocks(result);
  return isCopied ? blocks : [...blocks, data];
}

function shownBlock(host: Traits, block: ContentBlock, isError: boolean | undefined): ContentBlock[] {
  if (isText(block)) return [asText(block.text)];
  const fate = fateOf(host, kindOf(block), isError);
  if (fate === "json") return [asJson(block)];
  if (fate === "bare") return [asText(textOf(block) ?? "")];
  if (fate !== "reads" || isEmptyMedia(block) || refusedType(host, block)?.byHost) return [];
  const line = asPlainText(block);
  return [line === undefined ? block : asText(line)];
}

/** The blocks, with their texts ending where the limit is used up. */
function upToLimit(blocks: ContentBlock[], { most, count, isPerText }: TextLimit): ContentBlock[] {
  let room = most;
  return blocks.flatMap((block) => {
    const text = textOf(block);
    if (text === undefined) return block;
    if (isPerText) room = most;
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
