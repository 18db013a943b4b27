// Decides what to do with a result's structured content. Most hosts show their model either the content
// blocks or the structured content, so the other is lost. A host that shows both may show the same data
// twice.

import type { ContentBlock, ToolResult } from "@toolpipe/core";
import { checksumOfInexactNumbers, hasPayloads, keysOf, type WidgetUse } from "@toolpipe/core/internal";
import { isRecord, isWithinSize, payloadOf } from "@toolpipe/core/kit";
import { mediaObjection } from "@toolpipe/media-gate";
import {
  displayModeOf,
  handlingOf,
  hiddenBlocks,
  isEmptyMedia,
  isInBlocks,
  kindOf,
  shownTexts,
} from "./host-behaviour.js";
import { mediaOptions, resultLimitOf } from "./limits.js";
import type { Traits } from "./profile.js";
import { exceededLimit, textLimitsOf } from "./text-limits.js";

/**
 * What to do with the structured content: leave it, move it into the blocks, copy it there, or copy it only
 * if the blocks have no text.
 */
export type StructuredContentPlan = "leave" | "move" | "copy" | "copy if no text";

/**
 * Makes the function that chooses the plan for a result on this host. `original` is the result as the server
 * sent it. `widgetUse` says whether a widget (an MCP Apps UI) may read the result too: the tool's own
 * (`"widget"`), another tool's (`"sibling"`), or none (`undefined`).
 */
export function structuredContentPlanner(
  host: Traits,
): (result: ToolResult, widgetUse: WidgetUse, original: ToolResult | undefined) => StructuredContentPlan {
  const reasonToWithhold = mediaObjection(mediaOptions(host));
  const mayDropStructured = dropsSchemas(host);

  /**
   * Whether a later stage will replace this block with text, which the structured content would then hide.
   */
  function becomesText(block: ContentBlock): boolean {
    const payload = payloadOf(block);
    return (
      handlingOf(host, kindOf(block)) !== "reads" ||
      isEmptyMedia(block) ||
      // The payload is checked as if it were alone in the result: 0 bytes of media come before it.
      !!(payload && reasonToWithhold(payload, 0))
    );
  }

  /**
   * For a host that shows the structured content in place of the blocks: whether the model would miss
   * something, or would only get the blocks' text again inside a `{ "result": … }` wrapper.
   */
  const areBlocksBetter = (result: ToolResult): boolean =>
    hiddenBlocks(host, result).length > 0 ||
    result.content.some(becomesText) ||
    // Such a host's model learns of an error from a line that is added to the blocks.
    (!!result.isError && !!host.dropsErrorFlag) ||
    // The blocks' text may be longer than the structured content, as with indented JSON. Dropping a wrapper
    // is only worthwhile if that text is within the host's limits.
    (onlyWrapsBlocks(result) &&
      !exceededLimit(textLimitsOf(host), shownTexts(host, { content: result.content })));

  /** Whether the model is better off with the blocks alone. */
  function needsMove(result: ToolResult): boolean {
    const shown = displayModeOf(host, result);
    // If the result is too large, removing the structured copy is the first way to shrink it.
    if ((mayDropStructured || host.maxBytes) && !isWithinSize(result, resultLimitOf(host))) return true;
    if (shown === "content") return false;
    // The profile doesn't say what the host shows, so only a wrapper is safe to remove.
    if (shown === undefined) return mayDropStructured && onlyWrapsBlocks(result);
    const isWorseThanBlocks = shown === "structured" ? areBlocksBetter(result) : isInBlocks(result);
    return isWorseThanBlocks || losesDigits(result) || hasPayloads(result.structuredContent);
  }

  /** The plan for structured content that stays in the result: whether the blocks need a copy of it. */
  function planWhenKept(result: ToolResult): StructuredContentPlan {
    const shown = displayModeOf(host, result);
    if (host.textOnly || shown === "content") return "copy";
    // Any other known mode shows the structured content. If the mode is unknown, little is added.
    return shown ? "leave" : losesDigits(result) ? "copy" : "copy if no text";
  }

  return (result, widgetUse, original) => {
    // The tool has its own widget, whose author has chosen what the model should read.
    if (widgetUse === "widget") return "leave";
    // Another tool's widget may call this tool and read its structured content, so that has to stay. The
    // exception is a `{ "result": … }` wrapper that `repair` has added, which is not the tool's data.
    const mayMove =
      !widgetUse || (mayDropStructured && !isWrapper(original?.structuredContent) && onlyWrapsBlocks(result));
    return mayMove && (host.textOnly || needsMove(result)) ? "move" : planWhenKept(result);
  };
}

/**
 * Whether the structured content has a number that a double can't hold, such as a 64-bit id. Most hosts would
 * round it, so it keeps its digits only in a text. The checksum covers only such numbers, and is 0 if there
 * are none.
 */
function losesDigits({ structuredContent }: ToolResult): boolean {
  return checksumOfInexactNumbers(structuredContent) !== 0;
}

function isWrapper(value: unknown): boolean {
  return isRecord(value) && value.result !== undefined && keysOf(value).length === 1;
}

/** Whether the structured content only repeats the blocks, wrapped as `{ "result": … }` to fit a schema. */
function onlyWrapsBlocks(result: ToolResult): boolean {
  return isWrapper(result.structuredContent) && isInBlocks(result);
}

/**
 * Whether `outputSchema` has to be removed from this host's listing. A listed schema promises structured
 * content, which may be moved or cut out of a successful result.
 */
export function dropsSchemas(host: Traits): boolean {
  const shown = displayModeOf(host, { content: [] });
  // Unless the host is known to hide structured content, it counts toward the host's limits, and may be cut.
  const mayBeCut = (host.maxBytes ?? Infinity) < Infinity || textLimitsOf(host).length > 0;
  return !!host.textOnly || (shown === undefined ? mayBeCut : shown !== "content");
}
