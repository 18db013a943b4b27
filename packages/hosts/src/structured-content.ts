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

const textOnly = structuredMerger({ mode: "text-only", widgets: false });
const moveToText = resultHookOf(textOnly);

/**
 * Makes a hook that adds the structured content as text if the result has no text. It adds nothing if the
 * structured content is too large for one message, since the added note would point to data that is removed
 * later.
 */
function addingIfNoText(widgets: boolean): ResultHook {
  const fallback = resultHookOf(structuredMerger({ mode: "fallback", widgets }));
  return (result, context) =>
    andThen(fallback(result, context), (merged) =>
      merged === result || isWithinSize(result.structuredContent, resultLimitOf({})) ? merged : result,
    );
}
const addIfNoText = addingIfNoText(false);

/**
 * Moves the structured content into the blocks, and takes its base64 payloads out of any text that repeats
 * them.
 */
const liftAndMove: ResultHook = (result, context) => {
  const lifted = liftRepeatedPayloads(result);
  return andThen(moveToText(lifted, context), (moved) => (moved === lifted ? result : moved));
};

/** Turns a hook that moves the structured content into the blocks into a hook that copies it there. */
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
 * proxy's remarks, and adds the structured content as text if there is no other text.
 */
export function structuredContentStage(host: Traits | undefined, store: Store): Middleware {
  if (!host) {
    const add = addingIfNoText(true);
    return { name: textOnly.name, result: (result, context) => add(withoutRemarks(result), context) };
  }
  const asBlocks = offersReadResult(host) ? storingOriginalText(liftAndMove, host, store) : moveToText;
  const alsoAsBlocks = copying(asBlocks);
  const planFor = structuredContentPlanner(host);

  const adaptDirect = (received: ToolResult, context: Context, use?: WidgetUse): Awaitable<ToolResult> => {
    const content = blocksOf(received);
    if (!content || received.structuredContent === undefined) return received;
    const result = received.content ? received : { ...received, content };
    const shown = displayModeOf(host, result);
    if (shown) explain(context, DISPLAY_REASONS[shown]);
    const plan = planFor(result, use, context.original);
    if (plan === "move" || plan === "copy")
      return (plan === "move" ? asBlocks : alsoAsBlocks)(result, context);
    return plan === "leave" ? received : addIfNoText(received, context);
  };

  /**
   * Adapts the result inside an envelope (a whole result that a gateway has serialised as JSON text). The
   * model reads that JSON, so it sees both the blocks and the structured content. An envelope from the
   * gateway muster also shows it `_meta` and blocks meant for the user, until the envelope is repacked.
   */
  const adaptInEnvelope: ResultHook = (result, context) =>
    result.structuredContent !== undefined && (isInBlocks(result) || hasPayloads(result.structuredContent))
      ? asBlocks(result, context)
      : result;

  const adapt = (received: ToolResult, context: Context, use?: WidgetUse): Awaitable<ToolResult> => {
    const unpacked = unpack(received, context.call, { forModel: true });
    // If a gateway will put this result in an envelope, it repeats the structured content beside the
    // envelope, where that would hide the envelope or be shown twice. So the structured content is moved into
    // the blocks.
    const outer = announcedEnvelopeWrapper(context.call) ? asBlocks : adaptDirect;
    if (!unpacked) return outer(received, context, use);
    return andThen(adaptInEnvelope(unpacked.result, context), (inner) =>
      outer(unpacked.repack(inner), context),
    );
  };
  return {
    name: textOnly.name,
    stores: true,
    result: unlessAppOnly(
      host,
      (received, context, use) => unlessTooDeep(received, () => adapt(received, context, use)) ?? received,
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
