import type { Awaitable, ContentBlock, Context, Middleware, ToolResult } from "@toolpipe/core";
import {
  IMAGE_ENCODINGS,
  IMAGE_LIMITS_HOOK,
  type ImageLimits,
  imageBytesIn,
  type OwnMiddleware,
  PAGE_HOOK,
  type PageServer,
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
  inWords,
  type Limits,
  limits,
  limitsAmong,
  looksIntoPdfs,
  type Objection,
  type PdfReader,
} from "./limits.js";
import { isPdf, NO_LOAD } from "./load.js";
import { type MediaGateOptions, readOptions, TILE_PLAN_TYPE } from "./options.js";
import { remedies } from "./remedies.js";
import { roomForMedia } from "./room.js";

/**
 * Decides for each image, audio block and blob whether it passes. One that doesn't is shrunk if it can be, and
 * else leaves a placeholder with its type, its size and the reason. With a store, the original is linked.
 *
 * @example
 * pipeline([mediaGate({ maxBytes: 1_000_000, maxDimension: 2000, resize, store: memoryStore() })]).attach(server);
 */
export function mediaGate(options: MediaGateOptions = {}): Middleware {
  const settings = readOptions(options);
  const { mode, argument, store, extract } = settings;
  const usualLimits = limits(settings);
  const resizer = typeof settings.resize === "function" ? settings.resize() : settings.resize;
  const remedy = remedies(settings, resizer);

  function limitsFor(result: ToolResult, pdfIn?: PdfReader): Limits {
    const { maxResultBytes, maxTotalBytes, manyImages } = settings;
    const room =
      maxResultBytes === Infinity
        ? Infinity
        : (unlessTooDeep(result, () => roomForMedia(result, maxResultBytes)) ?? Infinity);
    if (!pdfIn && room >= maxTotalBytes && result.content.length <= manyImages) return usualLimits;
    return limitsAmong(
      payloadsIn(result),
      { ...settings, maxTotalBytes: Math.min(room, maxTotalBytes) },
      { canShrink: !!resizer, pdfIn },
    );
  }

  /** `summary` is why nothing passes, if nothing does. Blocks go one by one, since each uses up the total. */
  async function withholdPayloads(
    result: ToolResult,
    limit: Limits,
    context: Context,
    summary?: Objection,
  ): Promise<ToolResult> {
    const content: ContentBlock[] = [];
    const replacements: Replacement[] = [];
    let [passed, marked] = [NO_LOAD, result];
    for (const block of result.content) {
      const payload = payloadOf(block);
      const objection = payload && (limit.objection(payload, passed) ?? summary);
      if (!payload || objection === undefined) {
        content.push(block);
        if (payload) passed = limit.add(passed, payload);
        continue;
      }
      const { action, blocks, text, tiles } = await remedy(
        {
          block,
          payload,
          objection: inWords(objection),
          defect: objection.defect,
          limit,
          passed,
          mayPass: !summary && !objection.isFinal,
        },
        context,
      );
      explain(context, `${payload.type} ${action}: ${objection.reason}`);
      content.push(...blocks);
      const fitted = payloadOf(blocks[0]);
      if (fitted) passed = limit.add(passed, fitted);
      if (text !== undefined) replacements.push({ data: payload.data, text });
      if (tiles) marked = withReaderCall(marked, tiles.tool, tiles.id);
    }
    return replaceCopies({ ...marked, content }, replacements, context);
  }

  function result(received: ToolResult, context: Context): Awaitable<ToolResult> {
    const result = extract ? extractImages(received, settings) : received;
    if (result !== received) explain(context, "a model can't see an image that is base64 in a text");
    if (!blocksOf(result)?.some(payloadOf)) return result;
    const hasPdf = looksIntoPdfs(settings) && payloadsIn(result).some(isPdf);
    return hasPdf
      ? import("./pdf.js").then(({ pdfIn }) => judge(result, limitsFor(result, pdfIn), context))
      : judge(result, limitsFor(result), context);
  }

  function judge(result: ToolResult, limit: Limits, context: Context): Awaitable<ToolResult> {
    const decide = ({ offered = false, include = mode === "pass" }): Awaitable<ToolResult> => {
      if (include)
        return passesWhole(result.content, limit) ? result : withholdPayloads(result, limit, context);
      const reason = offered
        ? `to get it, call again with ${argument}: true`
        : "media is only summarised here";
      return withholdPayloads(result, limit, context, { reason });
    };
    return argument === undefined ? decide({}) : choiceOf(argument, context).then(decide);
  }

  // Few images are shrunk, so start-up is spared the code for their tiles.
  const tiles: PageServer = (request, context) =>
    resizer?.crops && request.entry.mimeType === TILE_PLAN_TYPE
      ? import("./tiles.js").then(({ serveTile }) => serveTile(request, resizer, context))
      : undefined;

  // Where media is only summarised, and no call can ask for it, no stage is to make an image either.
  const imageLimits = (): ImageLimits => ({
    maxBytes: Math.min(Math.floor(usualLimits.roomAfter(0) / 4) * 3, imageBytesIn(settings.maxResultBytes)),
    maxDimension: usualLimits.longestSide(),
    mimeTypes:
      (mode === "pass" || argument) && settings.maxImages > 0
        ? IMAGE_ENCODINGS.filter(usualLimits.accepts)
        : [],
  });

  const middleware: OwnMiddleware = {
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

/** Most results pass whole, and then cost no promise. */
function passesWhole(blocks: ContentBlock[], limit: Limits): boolean {
  let passed = NO_LOAD;
  return blocks.every((block) => {
    const payload = payloadOf(block);
    if (!payload) return true;
    const passes = limit.objection(payload, passed) === undefined;
    passed = limit.add(passed, payload);
    return passes;
  });
}
