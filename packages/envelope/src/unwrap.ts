import type { Middleware, MiddlewareDescription, ToolResult } from "@toolpipe/core";
import { CALL_TOOL, envelopeIn, resultIn } from "@toolpipe/core/internal";
import { explain } from "@toolpipe/core/kit";

/** That of `unwrapEnvelope`. */
export const description: MiddlewareDescription = { name: "envelope", options: {} };

/**
 * Takes a result out of its `call_tool` envelope, one layer a call. What is no envelope comes back as it is.
 *
 * @example
 * const result = unwrapResult(await client.callTool({ name: "call_tool", arguments: { name: "screenshot" } }));
 */
export function unwrapResult(outer: Partial<ToolResult>): ToolResult {
  const envelope = envelopeIn(outer);
  return envelope ? resultIn(envelope, outer as ToolResult) : (outer as ToolResult);
}

/**
 * For a client of a gateway: unwraps the results of `call_tool`, and of no other tool.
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
