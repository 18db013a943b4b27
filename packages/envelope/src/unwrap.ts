// The client's side of a gateway. The gateway's `call_tool` returns an envelope, which is a hidden tool's
// whole result serialised as JSON text, and these functions restore the original result.

import type { Middleware, MiddlewareDescription, ToolResult } from "@toolpipe/core";
import { CALL_TOOL, envelopeIn, resultIn } from "@toolpipe/core/internal";
import { explain } from "@toolpipe/core/kit";

/** The name and option rules of `unwrapEnvelope`, for validating a configuration. */
export const description: MiddlewareDescription = { name: "envelope", options: {} };

/**
 * Takes a result out of its `call_tool` envelope, and restores the media and `_meta` that travelled beside
 * the text. It reads the envelopes of toolpipe, and those of the gateway muster in its early versions and v5.
 * Each call removes one envelope. A result that is not an envelope is returned unchanged.
 *
 * @example
 * const outer = await client.callTool({ name: "call_tool", arguments: { name: "screenshot" } });
 * const result = unwrapResult(outer);
 */
export function unwrapResult(outer: Partial<ToolResult>): ToolResult {
  const envelope = envelopeIn(outer);
  return envelope ? resultIn(envelope, outer as ToolResult) : (outer as ToolResult);
}

/**
 * Middleware for a client of a gateway. It unwraps the results of `call_tool`, and of no other tool.
 *
 * @example
 * pipeline([unwrapEnvelope()]).attach(client);
 */
export function unwrapEnvelope(): Middleware {
  return {
    name: "unwrapEnvelope",
    phase: "unwrap",
    result(result, context) {
      if (context.call.name !== CALL_TOOL) return result;
      explain(context, "the result came in a gateway's envelope");
      return unwrapResult(result);
    },
  };
}
