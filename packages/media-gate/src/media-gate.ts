import type { Awaitable, ContentBlock, Context, Middleware, ToolResult } from "@toolpipe/core";
import {
  blocksOf,
  explain,
  payloadOf,
  type Replacement,
  replaceCopies,
  serveOffloaded,
  throughEnvelopes,
  unlessTooDeep,
  withNamedReader,
} from "@toolpipe/core/kit";
import { argumentHooks, choiceOf } from "./argument.js";
import { extractImages } from "./extract.js";
import { type Limits, limits } from "./limits.js";
import { type MediaGateOptions, readOptions } from "./options.js";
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
  const remedy = remedies(settings);

  function limitsFor(result: ToolResult): Limits {
    if (settings.maxResultBytes === Infinity) return usualLimits;
    const room = unlessTooDeep(result, () => roomForMedia(result, settings.maxResultBytes)) ?? Infinity;
    return room < settings.maxTotalBytes ? limits({ ...settings, maxTotalBytes: room }) : usualLimits;
  }

  /** `summary` is why nothing passes, if nothing does. Blocks go one by one, since each uses up the total. */
  async function withholdPayloads(
    result: ToolResult,
    limit: Limits,
    context: Context,
    summary?: string,
  ): Promise<ToolResult> {
    const content: ContentBlock[] = [];
    const replacements: Replacement[] = [];
    let [total, marked] = [0, result];
    for (const block of result.content) {
      const payload = payloadOf(block);
      const objection = payload && (limit.objection(payload, total) ?? summary);
      if (!payload || objection === undefined) {
        content.push(block);
        total += payload?.data.length ?? 0;
        continue;
      }
      explain(context, `${payload.type} withheld or shrunk: ${objection.split(";")[0]}`);
      const { blocks, text, tiles } = await remedy(
        { block, payload, objection, limit, total, mayPass: !summary },
        context,
      );
      content.push(...blocks);
      total += payloadOf(blocks[0])?.data.length ?? 0;
      if (text !== undefined) replacements.push({ data: payload.data, text });
      if (tiles) marked = withNamedReader(marked, tiles.tool, [tiles.id]);
    }
    return replaceCopies({ ...marked, content }, replacements, context);
  }

  function result(received: ToolResult, context: Context): Awaitable<ToolResult> {
    const result = extract ? extractImages(received, settings) : received;
    if (result !== received) explain(context, "a model can't see an image that is base64 in a text");
    const blocks = blocksOf(result);
    if (!blocks?.some(payloadOf)) return result;
    const limit = limitsFor(result);
    const decide = ({ offered = false, include = mode === "pass" }): Awaitable<ToolResult> => {
      if (include) return passesWhole(blocks, limit) ? result : withholdPayloads(result, limit, context);
      const summary = offered
        ? `to get it, call again with ${argument}: true`
        : "media is only summarised here";
      return withholdPayloads(result, limit, context, summary);
    };
    return argument === undefined ? decide({}) : choiceOf(argument, context).then(decide);
  }

  return {
    name: "mediaGate",
    result: throughEnvelopes(result),
    ...(argument !== undefined && argumentHooks(argument, mode)),
    ...(store && { readResource: serveOffloaded(store) }),
  };
}

/** Most results pass whole, and then cost no promise. */
function passesWhole(blocks: ContentBlock[], limit: Limits): boolean {
  let total = 0;
  return blocks.every((block) => {
    const payload = payloadOf(block);
    if (!payload) return true;
    const passes = limit.objection(payload, total) === undefined;
    total += payload.data.length;
    return passes;
  });
}
