import type { ToolCall, ToolResult } from "@toolpipe/core";
import { callsGateway, envelopeIn, hasPrivateParts, MAX_ENVELOPES, resultIn } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";

/**
 * Unwraps a gateway's envelope (a whole tool result serialised as JSON text) if it would show the model
 * something private. Envelopes from muster, a third-party gateway, for example, may include `_meta` and
 * blocks meant only for the user. Envelopes may be nested. Any other result is returned unchanged. If the MCP
 * `call` is unknown, any text that looks like an envelope is treated as one.
 */
export function withoutPrivateEnvelopes(outer: ToolResult, call?: Partial<ToolCall>, depth = 1): ToolResult {
  const mayBeGateway = !call || callsGateway(call);
  const envelope = mayBeGateway && depth <= MAX_ENVELOPES && envelopeIn(outer);
  if (!envelope) return outer;
  const inner = resultIn(envelope, outer);
  // The arguments of `call_tool` are themselves a call: `{ name, arguments }`.
  const innerCall = call && (isRecord(call.arguments) ? call.arguments : {});
  const innermost = withoutPrivateEnvelopes(inner, innerCall, depth + 1);
  return innermost !== inner || hasPrivateParts(envelope) ? innermost : outer;
}
