import type { Awaitable, ContentBlock, Context, Middleware, ToolResult } from "@toolpipe/core";
import {
  type EntryPageHandler,
  IMAGE_ENCODINGS,
  IMAGE_LIMITS_HOOK,
  type ImageLimits,
  imageBytesIn,
  type MiddlewareWithInternalHooks,
  PAGE_HOOK,
  type Payload,
  type Replacement,
  unlessTooDeep,
  withReaderCall,
} from "@toolpipe/core/internal";
import {
  blocksOf,
  explain,
  payloadOf,
  replaceCopies,
  serveOffloaded,
  throughEnvelopes,
} from "@toolpipe/core/kit";
import { argumentHooks, choiceOf } from "./argument.js";
import { extractImages } from "./extract.js";
import {
  checkerForPayloads,
  createChecker,
  formatObjection,
  type LimitChecker,
  needsPdfInfo,
  type PayloadObjection,
  type PdfReader,
} from "./limits.js";
import { isPdf, NO_LOAD } from "./load.js";
import { type MediaGateOptions, readOptions, TILE_PLAN_TYPE } from "./options.js";
import { roomForMedia } from "./result-size.js";
import { createSubstituter } from "./substitute.js";

/**
 * Creates a middleware that checks each payload (the base64 of an image, audio block or blob) in a tool
 * result against limits. An image that fails is shrunk or converted, if `resize` is given and can make it
 * fit. Any other payload that fails is replaced by a placeholder: a text with its type, its size and the
 * reason, which keeps the block's annotations and `_meta`. With a `store`, the original is saved and linked.
 *
 * Copies of a replaced payload in text, links and `structuredContent` are replaced too. The gate also works
 * on a result that a gateway has serialised into a `call_tool` envelope.
 *
 * @example
 * const gate = mediaGate({ maxBytes: 1_000_000, maxDimension: 2000, resize, store: memoryStore() });
 * pipeline([gate]).attach(server);
 */
export function mediaGate(options: MediaGateOptions = {}): Middleware {
  const settings = readOptions(options);
  const { mode, argument, store, extract } = settings;
  const defaultChecker = createChecker(settings);
  const resizer = typeof settings.resize === "function" ? settings.resize() : settings.resize;
  const substitute = createSubstituter(settings, resizer);

  /** The checker for one result, whose overall size or number of images may tighten the limits. */
  function checkerFor(result: ToolResult, pdfInfoOf?: PdfReader): LimitChecker {
    const { maxResultBytes, maxTotalBytes, manyImages } = settings;
    const room =
      maxResultBytes === Infinity
        ? Infinity
        : (unlessTooDeep(result, () => roomForMedia(result, maxResultBytes)) ?? Infinity);
    // The usual case: no PDF has to be read, and nothing tightens the limits.
    if (!pdfInfoOf && room >= maxTotalBytes && result.content.length <= manyImages) return defaultChecker;
    return checkerForPayloads(
      payloadsIn(result),
      { ...settings, maxTotalBytes: Math.min(room, maxTotalBytes) },
      { canShrink: !!resizer, pdfInfoOf },
    );
  }

  /**
   * Replaces each refused payload, and its copies elsewhere in the result. If `summary` is given, every
   * payload is refused, with that as the reason unless it breaks a limit. Blocks are handled in order, since
   * each payload that passes counts toward the totals for the next.
   */
  async function withholdPayloads(
    result: ToolResult,
    checker: LimitChecker,
    context: Context,
    summary?: PayloadObjection,
  ): Promise<ToolResult> {
    const content: ContentBlock[] = [];
    const replacements: Replacement[] = [];
    let [passed, withCalls] = [NO_LOAD, result];
    for (const block of result.content) {
      const payload = payloadOf(block);
      const objection = payload && (checker.objection(payload, passed) ?? summary);
      if (!payload || objection === undefined) {
        content.push(block);
        if (payload) passed = checker.add(passed, payload);
        continue;
      }
      const { action, blocks, text, tiles } = await substitute(
        {
          block,
          payload,
          objection: formatObjection(objection),
          defect: objection.defect,
          checker,
          passed,
          mayPass: !summary && !objection.isFinal,
        },
        context,
      );
      explain(context, `${payload.type} ${action}: ${objection.reason}`);
      content.push(...blocks);
      // A resized or relabelled image is the first block, and counts toward the totals.
      const fitted = payloadOf(blocks[0]);
      if (fitted) passed = checker.add(passed, fitted);
      if (text !== undefined) replacements.push({ data: payload.data, text });
      if (tiles) withCalls = withReaderCall(withCalls, tiles.tool, tiles.id);
    }
    return replaceCopies({ ...withCalls, content }, replacements, context);
  }

  function result(received: ToolResult, context: Context): Awaitable<ToolResult> {
    const result = extract ? extractImages(received, settings) : received;
    if (result !== received) explain(context, "a model can't see an image that is base64 in a text");
    if (!blocksOf(result)?.some(payloadOf)) return result;
    const hasPdf = needsPdfInfo(settings) && payloadsIn(result).some(isPdf);
    return hasPdf
      ? import("./pdf.js").then(({ pdfInfoOf }) => applyGate(result, checkerFor(result, pdfInfoOf), context))
      : applyGate(result, checkerFor(result), context);
  }

  /** Applies the limits, or summarises all media if `mode` or the call's own argument asks for that. */
  function applyGate(result: ToolResult, checker: LimitChecker, context: Context): Awaitable<ToolResult> {
    // `offered` says whether the tool has the gate's `argument`, and `include` whether media is wanted.
    const decide = ({ offered = false, include = mode === "pass" }): Awaitable<ToolResult> => {
      if (include)
        return allPayloadsPass(result.content, checker) ? result : withholdPayloads(result, checker, context);
      const reason = offered
        ? `to get it, call again with ${argument}: true`
        : "media is only summarised here";
      return withholdPayloads(result, checker, context, { reason });
    };
    return argument === undefined ? decide({}) : choiceOf(argument, context).then(decide);
  }

  // Serves a tile (a full-resolution piece of a shrunk image) when `read_result` asks for one. Few images are
  // shrunk, so the code for tiles is loaded on first use.
  const tiles: EntryPageHandler = (request, context) =>
    resizer?.crops && request.entry.mimeType === TILE_PLAN_TYPE
      ? import("./tiles.js").then(({ serveTile }) => serveTile(request, resizer, context))
      : undefined;

  // The limits for images that stages create themselves, such as tiles and pictures of PDF pages, which don't
  // pass through the gate. If media is only summarised and no call can ask for it, no image type is accepted.
  const imageLimits = (): ImageLimits => ({
    maxBytes: Math.min(
      Math.floor(defaultChecker.maxBytesAfter(0) / 4) * 3,
      imageBytesIn(settings.maxResultBytes),
    ),
    maxDimension: defaultChecker.longestSide(),
    mimeTypes:
      (mode === "pass" || argument) && settings.maxImages > 0
        ? IMAGE_ENCODINGS.filter(defaultChecker.accepts)
        : [],
  });

  const middleware: MiddlewareWithInternalHooks = {
    name: "mediaGate",
    phase: "shape",
    stores: !!store,
    result: throughEnvelopes(result),
    [IMAGE_LIMITS_HOOK]: imageLimits,
    ...(argument !== undefined && argumentHooks(argument, mode)),
    ...(store && { readResource: serveOffloaded(store), [PAGE_HOOK]: tiles }),
  };
  return middleware;
}

const payloadsIn = ({ content }: ToolResult): Payload[] => content.flatMap((block) => payloadOf(block) ?? []);

/**
 * Whether every payload is within the limits. This is synchronous, so that the usual result costs no promise.
 */
function allPayloadsPass(blocks: ContentBlock[], checker: LimitChecker): boolean {
  let passed = NO_LOAD;
  return blocks.every((block) => {
    const payload = payloadOf(block);
    if (!payload) return true;
    const passes = checker.objection(payload, passed) === undefined;
    passed = checker.add(passed, payload);
    return passes;
  });
}
