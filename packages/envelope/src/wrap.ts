import type { ToolResult } from "@toolpipe/core";
import { putInEnvelope } from "@toolpipe/core/internal";
import { checkOptions, oneOf, rules } from "@toolpipe/core/kit";

export interface WrapOptions {
  /**
   * Where images and audio go.
   * - `"attach"`, the default: in ordinary content blocks after the envelope's text.
   * - `"inline"`: inside the envelope's JSON, for proxies and clients that carry only text.
   * - `"summary"`: nowhere; the envelope gives only their sizes.
   */
  media?: "attach" | "inline" | "summary";
  /**
   * Keeps all `_meta`, and the blocks whose audience is only the user, out of the envelope's text, because a
   * model may read that text. They travel beside it, and `unwrapResult` puts them back. Default: `true`. Turn
   * it off where only programs read the text, and they or a proxy keep nothing else of the result.
   */
  hideMeta?: boolean;
}

export const WRAP_DEFAULTS = { media: "attach", hideMeta: true } satisfies WrapOptions;

export const WRAP_RULES = { media: oneOf("attach", "inline", "summary"), hideMeta: rules.boolean };

/**
 * Puts a result into a `call_tool` envelope, as a gateway does. The envelope is the whole result serialised
 * as JSON, in the first text block of the returned result. Any attachments follow as further blocks. A result
 * that needs none of toolpipe's additions gives exactly the bytes that early versions of the gateway muster
 * wrote.
 *
 * @example
 * wrapResult({ content: [{ type: "text", text: "ok" }] }).content[0];
 * // { type: "text", text: '{"isError":false,"content":[{"text":"ok","type":"text"}]}' }
 */
export function wrapResult(
  result: ToolResult,
  options: WrapOptions = {},
): ToolResult<Record<string, unknown>> {
  return putInEnvelope(result, { ...WRAP_DEFAULTS, ...checkOptions("wrapResult", options, WRAP_RULES) });
}
