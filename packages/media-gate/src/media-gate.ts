import type { Awaitable, Context, Middleware, ToolResult } from "@toolpipe/core";
import { blocksOf, mapBlocks, mimeTypeOf, payloadOf, placeholder, placeholderText } from "@toolpipe/core/kit";
import { argumentHooks, choiceOf } from "./argument.js";
import { type Replacement, replaceCopies } from "./copies.js";
import { limits } from "./limits.js";
import { type MediaGateOptions, readOptions } from "./options.js";

/**
 * Decides for each image, audio block and blob whether it passes. One that doesn't leaves a placeholder with
 * its type, its size and the reason.
 *
 * @example
 * pipeline([mediaGate({ maxBytes: 1_000_000, mimeTypes: ["image/*"], argument: "include_media" })]).attach(server);
 */
export function mediaGate(options: MediaGateOptions = {}): Middleware {
  const settings = readOptions(options);
  const { mode, argument } = settings;
  const objectionTo = limits(settings);

  function gate(
    result: ToolResult,
    context: Context,
    pass: boolean,
    canChoose: boolean,
  ): Awaitable<ToolResult> {
    const replacements: Replacement[] = [];
    let total = 0;
    const gated = mapBlocks(result, (block) => {
      const payload = payloadOf(block);
      if (!payload) return block;
      const { type, data, uri } = payload;
      let advice = objectionTo(payload, total);
      if (!pass)
        advice ??= canChoose
          ? `to get it, call again with ${argument}: true`
          : "media is only summarised here";
      if (advice === undefined) {
        total += data.length;
        return block;
      }
      const text = placeholderText(
        { type, mimeType: mimeTypeOf(data, payload.mimeType), size: data.length, uri },
        advice,
      );
      replacements.push({ data, text });
      return placeholder(block, text);
    });
    return gated === result ? result : replaceCopies(gated, replacements, context);
  }

  const name = "mediaGate";
  if (argument === undefined)
    return { name, result: (result, context) => gate(result, context, mode === "pass", false) };
  return {
    name,
    ...argumentHooks(argument, mode),
    async result(result, context) {
      if (!hasPayload(result)) return result;
      const { offered, include = mode === "pass" } = await choiceOf(argument, context);
      return gate(result, context, include, offered);
    },
  };
}

function hasPayload(result: ToolResult): boolean {
  return !!blocksOf(result)?.some(payloadOf);
}
