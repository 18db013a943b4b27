import type { Awaitable, ContentBlock, Context, Middleware, ToolResult } from "@toolpipe/core";
import {
  andThen,
  blocksOf,
  envelopesAhead,
  explain,
  hasPayloads,
  hasWidget,
  isRecord,
  isWithinSize,
  keysOf,
  liftRepeatedPayloads,
  mapTools,
  omit,
  payloadOf,
  unlessTooDeep,
  unpack,
  type WidgetUse,
} from "@toolpipe/core/kit";
import { mediaObjection } from "@toolpipe/media-gate";
import { structuredMerger } from "@toolpipe/structured-merger";
import { mediaOptions, resultLimitOf } from "./limits.js";
import type { Traits } from "./profile.js";
import { fateOf, hiddenBlocks, isEmptyMedia, isInBlocks, kindOf, shownOf } from "./reading.js";
import { textLimitsOf } from "./text-limits.js";
import { forTheModel, mayRenderWidgets, type ResultHook } from "./widgets.js";

const SHOWS = {
  content: "the host shows its model only the blocks",
  structured: "the host shows its model structured content in place of the text",
  both: "the host shows its model both the blocks and the structured content",
  json: "the host shows its model the whole result as JSON",
};

const textOnly = structuredMerger({ mode: "text-only", widgets: false });
const moveToText = textOnly.result as ResultHook;

/** Adds nothing for structured content that no message holds: the merger would refer the reader to what is left out. */
function addingIfNoText(widgets: boolean): ResultHook {
  const fallback = structuredMerger({ mode: "fallback", widgets }).result as ResultHook;
  return (result, context) =>
    andThen(fallback(result, context), (merged) =>
      merged === result || isWithinSize(result.structuredContent, resultLimitOf({})) ? merged : result,
    );
}
const addIfNoText = addingIfNoText(false);

/** Moves the structured content into the blocks. */
function asBlocks(result: ToolResult, context: Context): Awaitable<ToolResult> {
  const lifted = liftRepeatedPayloads(result);
  return andThen(moveToText(lifted, context), (moved) => (moved === lifted ? result : moved));
}

/** The same, but it also stays where it is. */
function alsoAsBlocks(result: ToolResult, context: Context): Awaitable<ToolResult> {
  const { content } = result;
  return andThen(asBlocks(result, context), (moved) =>
    moved.content.length === content.length && moved.content.every((block, index) => block === content[index])
      ? result
      : { ...result, content: moved.content },
  );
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

/** Gets the blocks and the structured content to the model, each once, whichever half the host shows. */
export function halves(host: Traits | undefined): Middleware {
  if (!host) return { name: textOnly.name, result: addingIfNoText(true) };
  const objection = mediaObjection(mediaOptions(host));
  const mayDropData = dropsSchemas(host);

  /** Whether a later stage will put text in this block's place, which structured content would hide. */
  const becomesText = (block: ContentBlock): boolean => {
    const payload = payloadOf(block);
    return (
      fateOf(host, kindOf(block)) !== "reads" ||
      isEmptyMedia(block) ||
      (payload !== undefined && objection(payload, 0) !== undefined)
    );
  };

  const direct = (received: ToolResult, context: Context, use?: WidgetUse): Awaitable<ToolResult> => {
    const content = blocksOf(received);
    if (!content || received.structuredContent === undefined) return received;
    const result = received.content ? received : { ...received, content };
    const shown = shownOf(host, result);
    if (shown) explain(context, SHOWS[shown]);
    // A widget's author has chosen what the model is to read.
    if (use === "widget") return received;
    // A widget that calls another tool gets that tool's data, which a wrapper of `repair`'s making is not.
    const keepsData =
      !!use && !(mayDropData && !isWrapper(context.original?.structuredContent) && onlyWraps(result));
    if (host.textOnly) return (keepsData ? alsoAsBlocks : asBlocks)(result, context);
    if (keepsData && shown && shown !== "content") return received;
    // The copy is the first thing to go when there is too little room for the whole.
    const isTooLarge = (): boolean =>
      !keepsData && (mayDropData || !!host.maxBytes) && !isWithinSize(result, resultLimitOf(host));
    if ((!shown || shown === "content") && isTooLarge()) return asBlocks(result, context);
    if (!shown && mayDropData && !keepsData && onlyWraps(result)) return asBlocks(result, context);
    if (!shown) return addIfNoText(received, context);
    if (shown === "content") return alsoAsBlocks(result, context);
    const isAmiss =
      shown === "structured"
        ? hiddenBlocks(host, result).length > 0 ||
          content.some(becomesText) ||
          onlyWraps(result) ||
          (result.isError && host.dropsErrorFlag)
        : isInBlocks(result);
    return isAmiss || hasPayloads(result.structuredContent) || isTooLarge()
      ? asBlocks(result, context)
      : received;
  };

  /** An envelope shows a model both halves. */
  const inEnvelope: ResultHook = (result, context) =>
    result.structuredContent !== undefined && (isInBlocks(result) || hasPayloads(result.structuredContent))
      ? asBlocks(result, context)
      : result;

  const adapt = (received: ToolResult, context: Context, use?: WidgetUse): Awaitable<ToolResult> => {
    const unpacked = unpack(received, context.call);
    // An envelope to come repeats structured content beside it, where it would hide the envelope or be shown twice.
    const outer = envelopesAhead(context.call) ? asBlocks : direct;
    if (!unpacked) return outer(received, context, use);
    return andThen(inEnvelope(unpacked.result, context), (inner) => outer(unpacked.repack(inner), context));
  };
  return {
    name: textOnly.name,
    result: forTheModel(
      host,
      (received, context, use) => unlessTooDeep(received, () => adapt(received, context, use)) ?? received,
    ),
    listTools: mayDropData
      ? async (params, next, context) =>
          mapTools(await next(params), (tool) =>
            hasWidget(tool) && mayRenderWidgets(host, context) ? tool : omit(tool, "outputSchema"),
          )
      : undefined,
  };
}
