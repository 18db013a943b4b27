// A result has two halves, its blocks and its structured content, and most hosts show their model only one of them.

import type { ContentBlock, ToolResult } from "@toolpipe/core";
import { checksumOfMembers, hasPayloads, keysOf, type WidgetUse } from "@toolpipe/core/internal";
import { isRecord, isWithinSize, payloadOf } from "@toolpipe/core/kit";
import { mediaObjection } from "@toolpipe/media-gate";
import { mediaOptions, resultLimitOf } from "./limits.js";
import type { Traits } from "./profile.js";
import { fateOf, hiddenBlocks, isEmptyMedia, isInBlocks, kindOf, shownOf, shownTexts } from "./reading.js";
import { passedLimit, textLimitsOf } from "./text-limits.js";

/** What to do with the structured content: leave it, move it into the blocks, or have it there too. */
export type Plan = "leave" | "move" | "copy" | "copy if no text";

/** Gives the function that plans for a result with structured content. `original` is that result as the server sent it. */
export function planner(
  host: Traits,
): (result: ToolResult, use: WidgetUse, original: ToolResult | undefined) => Plan {
  const objection = mediaObjection(mediaOptions(host));
  const mayDropData = dropsSchemas(host);

  /** Whether a later stage will put text in this block's place, which structured content would hide. */
  function becomesText(block: ContentBlock): boolean {
    const payload = payloadOf(block);
    return (
      fateOf(host, kindOf(block)) !== "reads" || isEmptyMedia(block) || !!(payload && objection(payload, 0))
    );
  }

  /** Whether a model that is shown the structured content in place of the blocks would miss something. */
  const hidesSomething = (result: ToolResult): boolean =>
    hiddenBlocks(host, result).length > 0 ||
    result.content.some(becomesText) ||
    (!!result.isError && !!host.dropsErrorFlag) ||
    // The blocks may be laid out more widely than the structured content, and be cut where that would not.
    (onlyWraps(result) && !passedLimit(textLimitsOf(host), shownTexts(host, { content: result.content })));

  /** Whether the model is better off with the blocks alone. */
  function needsMove(result: ToolResult): boolean {
    const shown = shownOf(host, result);
    // The copy is the first thing to go when there is too little room for the whole.
    if ((mayDropData || host.maxBytes) && !isWithinSize(result, resultLimitOf(host))) return true;
    if (shown === "content") return false;
    if (shown === undefined) return mayDropData && onlyWraps(result);
    const isAmiss = shown === "structured" ? hidesSomething(result) : isInBlocks(result);
    return isAmiss || losesDigits(result) || hasPayloads(result.structuredContent);
  }

  /** The plan for structured content that stays. */
  function besideData(result: ToolResult): Plan {
    const shown = shownOf(host, result);
    if (host.textOnly || shown === "content") return "copy";
    return shown ? "leave" : losesDigits(result) ? "copy" : "copy if no text";
  }

  return (result, use, original) => {
    // A widget's author has chosen what the model is to read.
    if (use === "widget") return "leave";
    // A widget that calls another tool gets that tool's data, which a wrapper of `repair`'s making is not.
    const isWidgetsData =
      !!use && !(mayDropData && !isWrapper(original?.structuredContent) && onlyWraps(result));
    return !isWidgetsData && (host.textOnly || needsMove(result)) ? "move" : besideData(result);
  };
}

/** Most hosts parse structured content into doubles, so a 64-bit id keeps its digits only in a text. */
function losesDigits({ structuredContent }: ToolResult): boolean {
  return checksumOfMembers(structuredContent) !== 0;
}

function isWrapper(value: unknown): boolean {
  return isRecord(value) && value.result !== undefined && keysOf(value).length === 1;
}

/** Whether the structured content is what the blocks say, wrapped as `{ "result": … }` only to fit a schema. */
function onlyWraps(result: ToolResult): boolean {
  return isWrapper(result.structuredContent) && isInBlocks(result);
}

/** Whether structured content may have to leave a success, so that no `outputSchema` can promise it. */
export function dropsSchemas(host: Traits): boolean {
  const shown = shownOf(host, { content: [] });
  // Where it isn't known to be hidden, it counts toward a limit, and may be cut.
  const mayBeCut = (host.maxBytes ?? Infinity) < Infinity || textLimitsOf(host).length > 0;
  return !!host.textOnly || (shown === undefined ? mayBeCut : shown !== "content");
}
