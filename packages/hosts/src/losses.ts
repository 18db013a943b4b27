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
import type { Traits } from "./profile.js";
import { namesDraft07, saysError } from "./quirks.js";
import {
  fateOf,
  hiddenBlocks,
  isBlank,
  isInBlocks,
  kindOf,
  NOUNS,
  parsedFirstText,
  refusedType,
  runTogether,
  shownOf,
  shownTexts,
  showsMeta,
  withoutMeta,
} from "./reading.js";
import { passedLimit, textLimitsOf, toolLimitOf } from "./text-limits.js";

/**
 * Says what a host would lose of a result that reached it as it is, as far as its profile tells.
 *
 * @example
 * lossesOn(hostProfiles["gemini-cli"], { content: [], structuredContent: { loaves: 3 } });
 * // ["drops the structured content"]
 */
export function lossesOn(host: Traits, received: ToolResult, tool?: Tool): string[] {
  const result = withValidBlocks(received);
  const isJson = shownOf(host, result) === "json";
  const { content, isError = false, structuredContent } = result;
  const tooLarge = sizeRefusal(host, result);
  const texts = shownTexts(host, result);
  const passed = passedLimit(textLimitsOf(host, isError, toolLimitOf(host, tool)), texts);
  const said = content.filter((block) => textOf(block));
  const losses = [
    ...refusals(host, result, tool),
    ...(structuredContent === undefined ? [] : ofHalves(host, result)),
    ...content.map((block) =>
      isJson
        ? payloadOf(block) && `puts ${NOUNS[kindOf(block)]} into text, as base64`
        : ofBlock(host, block, isError),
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
      said.some((block, index) => runTogether(said[index - 1], block)) &&
      "joins the texts with nothing between",
    tooLarge || (passed && `cuts the text, at ${passed.label}`),
  ];
  return [...new Set(losses.filter((loss) => typeof loss === "string"))];
}

/** Whether the model gets an error of the host's own, and nothing of the result. */
export function failsOn(host: Traits, result: ToolResult, tool: Tool | undefined): boolean {
  return (
    [...refusals(host, result, tool), sizeRefusal(host, result)].some(Boolean) ||
    result.content.some((block) => fateOf(host, kindOf(block), result.isError) === "fails")
  );
}

export function withValidBlocks(result: ToolResult): ToolResult {
  return { ...result, content: (blocksOf(result) ?? []).filter(isBlock) };
}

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
      !(host.parsesFirstText && isRecord(parseJson(textOf(content[0]) ?? ""))) &&
      "fails the call, for lack of the structured content that the outputSchema promises",
    parsed !== undefined && !isRecord(parsed) && "fails the call, as the first text is JSON but no object",
  ];
}

function sizeRefusal(
  { maxBytes = Infinity, maxMessageBytes = Infinity }: Traits,
  result: ToolResult,
): string | false {
  const most = Math.min(maxBytes, maxMessageBytes);
  return !isWithinSize(result, most) && `refuses a result of over ${most} bytes`;
}

function hasMeta(block: ContentBlock): boolean {
  const alone = { content: [block] };
  return withoutMeta(alone) !== alone;
}

function ofHalves(host: Traits, result: ToolResult): (string | false)[] {
  const shown = shownOf(host, result);
  if (!shown) return [];
  const isLone = host.showsLoneData && !result.isError && result.content.length === 0;
  if (shown === "content") return [!isLone && !isInBlocks(result) && "drops the structured content"];
  const json = shown === "both" && host.skipsExactCopy && stringifyExact(result.structuredContent);
  const isSkipped = result.content.some((block) => textOf(block) === json);
  const hidden = shown === "structured" ? hiddenBlocks(host, result) : [];
  return [
    ...hidden.map(
      (block) =>
        (isText(block) || host.keepsMedia === false) &&
        `drops ${NOUNS[kindOf(block)]} for the structured content`,
    ),
    shown !== "structured" && !isSkipped && isInBlocks(result) && "shows the structured content twice",
    hasPayloads(result.structuredContent) && "shows the base64 in the structured content as text",
  ];
}

function ofBlock(host: Traits, block: ContentBlock, isError: boolean): string | false {
  const kind = kindOf(block);
  const fate = fateOf(host, kind, isError);
  const payload = payloadOf(block);
  if (fate === "fails") return `fails the call on ${NOUNS[kind]}`;
  if (fate === "bare") return `drops the URI of ${NOUNS[kind]}`;
  if (fate === "drops") return `drops ${NOUNS[kind]}`;
  if (fate === "json" && payload) return `puts ${NOUNS[kind]} into text, as base64`;
  if (fate === "json") return hasMeta(block) && "shows _meta to the model";
  const refused = refusedType(host, block);
  if (!refused) return false;
  return refused.byHost
    ? `can't give the model ${NOUNS[kind]} of the type "${refused.type}"`
    : `passes on ${NOUNS[kind]} of the type "${refused.type}", which the model refuses`;
}
