// Predicts from a host's profile what the host would lose of a result without toolpipe. `toolpipe check`
// prints this.

import type { ContentBlock, Tool, ToolResult } from "@toolpipe/core";
import { hasPayloads, isBlock, parseJson } from "@toolpipe/core/internal";
import {
  blocksOf,
  isRecord,
  isText,
  isWithinSize,
  payloadOf,
  stringifyExact,
  textOf,
} from "@toolpipe/core/kit";
import {
  displayModeOf,
  handlingOf,
  hiddenBlocks,
  isBlank,
  isInBlocks,
  KIND_NOUNS,
  kindOf,
  parsedFirstText,
  refusedType,
  runTogether,
  shownTexts,
  showsMeta,
  withoutMeta,
} from "./host-behaviour.js";
import type { Traits } from "./profile.js";
import { namesDraft07, saysError } from "./quirks.js";
import { exceededLimit, textLimitsOf, toolLimitOf } from "./text-limits.js";

/**
 * Lists what a host would lose of a result if it got the result unchanged, as far as its profile says. Each
 * loss is a phrase whose subject is the host. Pass the `tool` to take its `outputSchema` and its own size
 * limit into account.
 *
 * @example
 * lossesOn(hostProfiles["gemini-cli"], { content: [], structuredContent: { loaves: 3 } });
 * // ["drops the structured content"]
 */
export function lossesOn(host: Traits, received: ToolResult, tool?: Tool): string[] {
  const result = withValidBlocks(received);
  const isJson = displayModeOf(host, result) === "json";
  const { content, isError = false, structuredContent } = result;
  const tooLarge = sizeRefusal(host, result);
  const texts = shownTexts(host, result);
  const exceeded = exceededLimit(textLimitsOf(host, isError, toolLimitOf(host, tool)), texts);
  const textBlocks = content.filter((block) => textOf(block));
  const losses = [
    ...refusals(host, result, tool),
    ...(structuredContent === undefined ? [] : structuredContentLosses(host, result)),
    ...content.map((block) =>
      isJson
        ? payloadOf(block) && `puts ${KIND_NOUNS[kindOf(block)]} into text, as base64`
        : blockLoss(host, block, isError),
    ),
    showsMeta(host, result) &&
      (isJson ? withoutMeta(result) !== result : content.some(hasMeta)) &&
      "shows _meta to the model",
    host.dropsErrorFlag && isError && !saysError(result) && "doesn't tell the model that it is an error",
    host.passesEmpty &&
      !isError &&
      structuredContent === undefined &&
      isBlank(host, result) &&
      "sends the model nothing",
    host.blockSeparator === "" &&
      textBlocks.some((block, index) => runTogether(textBlocks[index - 1], block)) &&
      "joins the texts with nothing between",
    tooLarge || (exceeded && `cuts the text, at ${exceeded.label}`),
  ];
  return [...new Set(losses.filter((loss) => typeof loss === "string"))];
}

/** Whether the host fails the call, so that the model gets the host's own error and nothing of the result. */
export function failsOn(host: Traits, result: ToolResult, tool: Tool | undefined): boolean {
  return (
    [...refusals(host, result, tool), sizeRefusal(host, result)].some(Boolean) ||
    result.content.some((block) => handlingOf(host, kindOf(block), result.isError) === "fails")
  );
}

export function withValidBlocks(result: ToolResult): ToolResult {
  return { ...result, content: (blocksOf(result) ?? []).filter(isBlock) };
}

/**
 * The reasons, other than size and block kinds, for which the host fails the call. Those that don't apply are
 * falsy.
 */
function refusals(host: Traits, result: ToolResult, tool: Tool | undefined): (string | false | undefined)[] {
  const { content, isError, structuredContent } = result;
  const parsed = parsedFirstText(host, result);
  return [
    tool &&
      host.rejectsDraft07 &&
      namesDraft07(tool) &&
      "can't call the tool, for the draft-07 $schema of its outputSchema",
    tool?.outputSchema &&
      host.checksOutputSchema &&
      !isError &&
      structuredContent === undefined &&
      // Such a host accepts a JSON object in the first text as the structured content.
      !(host.parsesFirstText && isRecord(parseJson(textOf(content[0]) ?? ""))) &&
      "fails the call, for lack of the structured content that the outputSchema promises",
    parsed !== undefined && !isRecord(parsed) && "fails the call, as the first text is JSON but no object",
  ];
}

function sizeRefusal(
  { maxBytes = Infinity, maxMessageBytes = Infinity }: Traits,
  result: ToolResult,
): string | false {
  const limit = Math.min(maxBytes, maxMessageBytes);
  return !isWithinSize(result, limit) && `refuses a result of over ${limit} bytes`;
}

function hasMeta(block: ContentBlock): boolean {
  const alone = { content: [block] };
  return withoutMeta(alone) !== alone;
}

/**
 * What is lost or shown twice of a result that has structured content. Losses that don't apply are `false`.
 */
function structuredContentLosses(host: Traits, result: ToolResult): (string | false)[] {
  const shown = displayModeOf(host, result);
  if (!shown) return []; // The profile doesn't say what the host shows.
  const isShownAlone = host.showsLoneData && !result.isError && result.content.length === 0;
  if (shown === "content") return [!isShownAlone && !isInBlocks(result) && "drops the structured content"];
  const exactCopy = shown === "both" && host.skipsExactCopy && stringifyExact(result.structuredContent);
  const isCopySkipped = result.content.some((block) => textOf(block) === exactCopy);
  const hidden = shown === "structured" ? hiddenBlocks(host, result) : [];
  return [
    ...hidden.map(
      (block) =>
        // Media is reported only if the host is known to drop it, and not if `keepsMedia` is unset.
        (isText(block) || host.keepsMedia === false) &&
        `drops ${KIND_NOUNS[kindOf(block)]} for the structured content`,
    ),
    shown !== "structured" && !isCopySkipped && isInBlocks(result) && "shows the structured content twice",
    hasPayloads(result.structuredContent) && "shows the base64 in the structured content as text",
  ];
}

function blockLoss(host: Traits, block: ContentBlock, isError: boolean): string | false {
  const kind = kindOf(block);
  const handling = handlingOf(host, kind, isError);
  const payload = payloadOf(block);
  if (handling === "fails") return `fails the call on ${KIND_NOUNS[kind]}`;
  if (handling === "bare") return `drops the URI of ${KIND_NOUNS[kind]}`;
  if (handling === "drops") return `drops ${KIND_NOUNS[kind]}`;
  if (handling === "json" && payload) return `puts ${KIND_NOUNS[kind]} into text, as base64`;
  if (handling === "json") return hasMeta(block) && "shows _meta to the model";
  const refused = refusedType(host, block);
  if (!refused) return false;
  return refused.byHost
    ? `can't give the model ${KIND_NOUNS[kind]} of the type "${refused.type}"`
    : `passes on ${KIND_NOUNS[kind]} of the type "${refused.type}", which the model refuses`;
}
