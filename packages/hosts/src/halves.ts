import type { Awaitable, ContentBlock, Context, Middleware, Store, ToolResult } from "@toolpipe/core";
import {
  andThen,
  blocksOf,
  cutOf,
  envelopesAhead,
  explain,
  hasLongNumbers,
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
import { keepsSchemasForScripts, mediaOptions, offersReader, resultLimitOf } from "./limits.js";
import { withoutRemarks } from "./notices.js";
import type { Traits } from "./profile.js";
import { fateOf, hiddenBlocks, isEmptyMedia, isInBlocks, kindOf, shownOf, shownTexts } from "./reading.js";
import { passedLimit, textLimitsOf } from "./text-limits.js";
import { keepingTrueText } from "./true-text.js";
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

/** Moves the structured content into the blocks, and takes its payloads out of a text that repeats them. */
const liftAndMove: ResultHook = (result, context) => {
  const lifted = liftRepeatedPayloads(result);
  return andThen(moveToText(lifted, context), (moved) => (moved === lifted ? result : moved));
};

/** Makes a hook that moves the structured content into the blocks leave it where it is, too. */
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
export function halves(host: Traits | undefined, store: Store): Middleware {
  if (!host) {
    const add = addingIfNoText(true);
    return { name: textOnly.name, result: (result, context) => add(withoutRemarks(result), context) };
  }
  const asBlocks = offersReader(host) ? keepingTrueText(liftAndMove, host, store) : moveToText;
  const alsoAsBlocks = copying(asBlocks);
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

  /** The blocks may be laid out more widely than the structured content, and be cut where that would not. */
  const fitsAsBlocks = (result: ToolResult): boolean =>
    !passedLimit(textLimitsOf(host), shownTexts(host, { content: result.content }));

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
    if (shown === "content") return alsoAsBlocks(result, context);
    // Most hosts parse structured content into doubles, so a 64-bit id keeps its digits only in a text.
    const losesDigits = hasLongNumbers(result.structuredContent);
    if (!shown) return losesDigits ? alsoAsBlocks(result, context) : addIfNoText(received, context);
    const isAmiss =
      shown === "structured"
        ? hiddenBlocks(host, result).length > 0 ||
          content.some(becomesText) ||
          (onlyWraps(result) && fitsAsBlocks(result)) ||
          (result.isError && host.dropsErrorFlag)
        : isInBlocks(result);
    return isAmiss || losesDigits || hasPayloads(result.structuredContent) || isTooLarge()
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
    listTools:
      mayDropData && !keepsSchemasForScripts(host)
        ? async (params, next, context) =>
            mapTools(await next(params), (tool) =>
              hasWidget(tool) && mayRenderWidgets(host, context) ? tool : omit(tool, "outputSchema"),
            )
        : undefined,
  };
}
