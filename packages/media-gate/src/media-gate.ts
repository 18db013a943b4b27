import type { Awaitable, ContentBlock, Context, Middleware, ToolResult } from "@toolpipe/core";
import { blocksOf, payloadOf, serveOffloaded } from "@toolpipe/core/kit";
import { argumentHooks, choiceOf } from "./argument.js";
import { type Replacement, replaceCopies } from "./copies.js";
import { extractImages } from "./extract.js";
import { limits } from "./limits.js";
import { type MediaGateOptions, readOptions } from "./options.js";
import { remedies } from "./remedies.js";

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
  const limit = limits(settings);
  const remedy = remedies(settings, limit);

  /** Most results pass whole, and then cost no promise. */
  function passesWhole(blocks: ContentBlock[]): boolean {
    let total = 0;
    return blocks.every((block) => {
      const payload = payloadOf(block);
      if (!payload) return true;
      const passes = limit.objection(payload, total) === undefined;
      total += payload.data.length;
      return passes;
    });
  }

  /** `summary` is why nothing passes, if nothing does. Blocks go one by one, since each uses up the total. */
  async function gate(result: ToolResult, context: Context, summary?: string): Promise<ToolResult> {
    const content: ContentBlock[] = [];
    const replacements: Replacement[] = [];
    let total = 0;
    for (const block of result.content) {
      const payload = payloadOf(block);
      const advice = payload && (limit.objection(payload, total) ?? summary);
      if (!payload || advice === undefined) {
        content.push(block);
        total += payload?.data.length ?? 0;
        continue;
      }
      const { blocks, text } = await remedy({ block, payload, advice, total, mayPass: !summary }, context);
      content.push(...blocks);
      total += payloadOf(blocks[0])?.data.length ?? 0;
      if (text !== undefined) replacements.push({ data: payload.data, text });
    }
    return replaceCopies({ ...result, content }, replacements, context);
  }

  function result(received: ToolResult, context: Context): Awaitable<ToolResult> {
    const result = extract ? extractImages(received) : received;
    const blocks = blocksOf(result);
    if (!blocks?.some(payloadOf)) return result;
    const decide = ({ offered = false, include = mode === "pass" }): Awaitable<ToolResult> => {
      if (include) return passesWhole(blocks) ? result : gate(result, context);
      return gate(
        result,
        context,
        offered ? `to get it, call again with ${argument}: true` : "media is only summarised here",
      );
    };
    return argument === undefined ? decide({}) : choiceOf(argument, context).then(decide);
  }

  return {
    name: "mediaGate",
    result,
    ...(argument !== undefined && argumentHooks(argument, mode)),
    ...(store && { readResource: serveOffloaded(store) }),
  };
}
