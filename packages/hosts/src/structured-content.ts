// The stage that gets both a result's content blocks and its structured content to the model, each once,
// whichever of them the host shows. structured-content-plan.ts decides what to do, and this file does it.

import type { Awaitable, Context, Middleware, Store, ToolResult } from "@toolpipe/core";
import {
  andThen,
  announcedEnvelopeWrapper,
  hasPayloads,
  PayloadLifter,
  type ResultHook,
  resultHookOf,
  unlessTooDeep,
  unpack,
  type WidgetUse,
  withoutUsersCopies,
} from "@toolpipe/core/internal";
import {
  appendBlocks,
  blocksOf,
  cutOf,
  explain,
  hasWidget,
  isWithinSize,
  mapBlocks,
  mapTools,
  omit,
  payloadOf,
  textOf,
  withText,
} from "@toolpipe/core/kit";
import { structuredMerger } from "@toolpipe/structured-merger";
import { displayModeOf, isInBlocks } from "./host-behaviour.js";
import { keepsSchemasForScripts, offersReadResult, resultLimitOf } from "./limits.js";
import { withoutRemarks } from "./notices.js";
import { storingOriginalText } from "./original-text.js";
import type { Traits } from "./profile.js";
import { dropsSchemas, structuredContentPlanner } from "./structured-content-plan.js";
import { mayRenderWidgets, unlessAppOnly } from "./widgets.js";

/** The reason that is recorded for a change, for each display mode of a host. */
const DISPLAY_REASONS = {
  content: "the host shows its model only the blocks",
  structured: "the host shows its model structured content in place of the text",
  both: "the host shows its model both the blocks and the structured content",
  json: "the host shows its model the whole result as JSON",
};

const merger = structuredMerger({ mode: "text-only", widgets: false });
const moveToText = resultHookOf(merger);

/**
 * Makes a hook that adds the structured content as text if the result has no text. It adds nothing if the
 * structured content is too large for one message: the merger would add a note that points to it, and a later
 * stage would remove it. With `widgets`, a tool that has a widget (an MCP Apps UI) is skipped.
 */
function addingIfNoText({ widgets }: { widgets: boolean }): ResultHook {
  const fallback = resultHookOf(structuredMerger({ mode: "fallback", widgets }));
  return (result, context) =>
    andThen(fallback(result, context), (merged) =>
      merged === result || isWithinSize(result.structuredContent, resultLimitOf({})) ? merged : result,
    );
}
const addIfNoText = addingIfNoText({ widgets: false });

/**
 * Moves the structured content into the blocks, and takes its base64 payloads out of any text that repeats
 * them.
 */
const liftAndMove: ResultHook = (result, context) => {
  const lifted = liftRepeatedPayloads(result);
  return andThen(moveToText(lifted, context), (moved) => (moved === lifted ? result : moved));
};

/**
 * Turns a hook that moves the structured content into the blocks into a hook that copies it there. A cut
 * result keeps its own `_meta`, since the move records there that the structured content is gone.
 */
function copying(move: ResultHook): ResultHook {
  return (result, context) => {
    const { content } = result;
    return andThen(move(result, context), (moved) =>
      moved.content.length === content.length &&
      moved.content.every((block, index) => block === content[index])
        ? result
        : { ...result, ...(cutOf(result) ? { content: moved.content } : moved) },
    );
  };
}

/**
 * Makes the stage for a host. With no `host`, the client may be a program, so the stage only removes the
 * hints that the proxy adds for a model, and adds the structured content as text if there is no other text.
 */
export function structuredContentStage(host: Traits | undefined, store: Store): Middleware {
  if (!host) {
    const add = addingIfNoText({ widgets: true });
    return { name: merger.name, result: (result, context) => add(withoutRemarks(result), context) };
  }
  const moveToBlocks = offersReadResult(host) ? storingOriginalText(liftAndMove, host, store) : moveToText;
  const copyToBlocks = copying(moveToBlocks);
  const planFor = structuredContentPlanner(host);

  const applyPlan = (
    received: ToolResult,
    context: Context,
    widgetUse?: WidgetUse,
  ): Awaitable<ToolResult> => {
    const content = blocksOf(received);
    if (!content || received.structuredContent === undefined) return received;
    const result = received.content ? received : { ...received, content };
    const shown = displayModeOf(host, result);
    if (shown) explain(context, DISPLAY_REASONS[shown]);
    const plan = planFor(result, widgetUse, context.original);
    if (plan === "move" || plan === "copy")
      return (plan === "move" ? moveToBlocks : copyToBlocks)(result, context);
    return plan === "leave" ? received : addIfNoText(received, context);
  };

  /**
   * Adapts the result inside an envelope (a whole result that a gateway has serialised as JSON text). The
   * model reads that JSON, so it sees both the blocks and the structured content. An envelope from muster, a
   * third-party gateway, may also show it `_meta` and blocks meant for the user. `repack` takes those out.
   */
  const adaptInEnvelope: ResultHook = (result, context) =>
    result.structuredContent !== undefined && (isInBlocks(result) || hasPayloads(result.structuredContent))
      ? moveToBlocks(result, context)
      : result;

  const adapt = (received: ToolResult, context: Context, widgetUse?: WidgetUse): Awaitable<ToolResult> => {
    const unpacked = unpack(received, context.call, { forModel: true });
    // If a gateway will put this result in an envelope, it repeats the structured content beside the
    // envelope, where that would hide the envelope or be shown twice. So the structured content is moved into
    // the blocks.
    const outer = announcedEnvelopeWrapper(context.call) ? moveToBlocks : applyPlan;
    if (!unpacked) return outer(received, context, widgetUse);
    return andThen(adaptInEnvelope(unpacked.result, context), (inner) =>
      outer(unpacked.repack(inner), context),
    );
  };
  return {
    name: merger.name,
    stores: true,
    result: unlessAppOnly(
      host,
      (received, context, widgetUse) =>
        unlessTooDeep(received, () => adapt(received, context, widgetUse)) ?? received,
    ),
    listTools:
      dropsSchemas(host) && !keepsSchemasForScripts(host)
        ? async (params, next, context) =>
            mapTools(await next(params), (tool) =>
              hasWidget(tool) && mayRenderWidgets(host, context) ? tool : omit(tool, "outputSchema"),
            )
        : undefined,
  };
}

/**
 * A text that repeats the structured content repeats its base64 payloads too. This gives each payload a block
 * of its own, and replaces the copies in the text with placeholders.
 */
function liftRepeatedPayloads(result: ToolResult): ToolResult {
  const { content, structuredContent } = result;
  if (!hasPayloads(structuredContent)) return result;
  const lifter = new PayloadLifter(content);
  lifter.fromValue(withoutUsersCopies(result));
  const payloadBlocks = lifter.blocks();
  const allBlocks = [...content, ...payloadBlocks];
  const known = new Set(allBlocks.map((block) => payloadOf(block)?.data));
  const copies = new PayloadLifter(allBlocks, { wanted: ({ data }) => known.has(data) });
  const lifted = mapBlocks(result, (block) => {
    const text = textOf(block);
    const rest = text && copies.fromString(text);
    return rest && rest !== text ? withText(block, rest) : block;
  });
  return lifted === result ? result : appendBlocks(lifted, payloadBlocks);
}
