// A gateway hides tools behind one tool, `call_tool`, and returns the hidden tool's result as JSON text: an
// envelope. This folder reads and writes envelopes, so that a model gets the same through a gateway as from a
// direct call. This file lets a stage outside a gateway work on the result inside the envelope, and lets a
// stage inside a gateway learn that its result will be put in one.

import { andThen } from "../basics/async.js";
import { ATTACHMENT_KEY, ENVELOPES_KEY } from "../contract/marks.js";
import type { ToolCall, ToolResult } from "../contract/mcp.js";
import type { Awaitable, Context } from "../contract/middleware.js";
import { isRecord, omit } from "../json/values.js";
import { payloadOf } from "../payload/payload.js";
import { mapBlocks } from "../protocol/blocks.js";
import { withMetaKey, withoutMetaKey } from "../protocol/meta.js";
import { CALL_TOOL, MAX_ENVELOPES } from "./format.js";
import { hasPrivateParts } from "./kept-out.js";
import { hasMusterTool, MUSTER_TOOL_KEY } from "./muster-gateway.js";
import { envelopeIn, resultIn } from "./unwrap.js";
import { type EnvelopeForm, putInEnvelope } from "./wrap.js";

/** A tool's own result, with a function that puts a changed result back into the same envelopes. */
export interface UnpackedResult {
  result: ToolResult;
  repack(changed: ToolResult): ToolResult;
}

/**
 * Takes a result out of all the envelopes that this call has put it in; `undefined` if it is in none. With
 * `forModel`, `repack` rewrites any envelope that has `_meta` or a user-only block in its text, even if the
 * result is unchanged.
 */
export function unpack(
  outer: ToolResult,
  call: Partial<ToolCall>,
  { forModel = false, depth = 1 } = {},
): UnpackedResult | undefined {
  const envelope = depth <= MAX_ENVELOPES && callsGateway(call) && envelopeIn(outer);
  if (!envelope) return undefined;
  const result = resultIn(envelope, outer);
  // An envelope doesn't record its options, so they are inferred from its text, to repack it in the same
  // form.
  const form: EnvelopeForm = {
    media: envelope.content.some(({ data, dataSize }) => data && dataSize) ? "inline" : "attach",
    hideMeta: forModel || envelope._meta === undefined,
  };
  const attached = new Set(outer.content.map((block) => payloadOf(block)?.data));
  const repack = (changed: ToolResult): ToolResult => {
    if (changed === result && !(forModel && hasPrivateParts(envelope))) return outer;
    const inner = asAttachments(changed, (data) => attached.has(data));
    // muster's clients look for the name of the tool that ran, so it goes back where that gateway put it.
    const packed = hasMusterTool(envelope, outer)
      ? withMetaKey(
          putInEnvelope({ ...withoutMetaKey(inner, MUSTER_TOOL_KEY), tool: envelope.tool }, form),
          MUSTER_TOOL_KEY,
          envelope.tool,
        )
      : putInEnvelope(inner, form);
    return outer.structuredContent === undefined ? omit(packed, "structuredContent") : packed;
  };
  const nested = isRecord(call.arguments)
    ? unpack(result, call.arguments, { forModel, depth: depth + 1 })
    : undefined;
  return nested
    ? { result: nested.result, repack: (changed) => repack(nested.repack(changed)) }
    : { result, repack };
}

/** Whether a call is for `call_tool`. The name may have a prefix, which a proxy for several servers adds. */
export function callsGateway({ name }: Partial<ToolCall>): boolean {
  return typeof name === "string" && name.endsWith(CALL_TOOL);
}

/**
 * The call that `call_tool` is asked to make, through nested gateways too. Any other call is returned
 * unchanged.
 */
export function innermostCall(outer: Partial<ToolCall>): Partial<ToolCall> {
  let call = outer;
  for (let depth = 0; depth < MAX_ENVELOPES; depth++)
    if (callsGateway(call) && typeof call.arguments?.name === "string") call = call.arguments;
  return call;
}

/**
 * Wraps a `result` hook so that it sees the hidden tool's own result, if that arrives in a `call_tool`
 * envelope. `isEnveloped` says whether the result was in an envelope, or will be put in one further out.
 */
export function throughEnvelopes(
  hook: (result: ToolResult, context: Context, isEnveloped: boolean) => Awaitable<ToolResult>,
): (result: ToolResult, context: Context) => Awaitable<ToolResult> {
  return (received, context) => {
    const unpacked = unpack(received, context.call);
    if (unpacked) return andThen(hook(unpacked.result, context, true), unpacked.repack);
    return hook(received, context, context.call._meta?.[ENVELOPES_KEY] !== undefined);
  };
}

/**
 * Marks payloads (base64 media) to be sent as separate blocks after the envelope. An embedded blob would
 * otherwise be base64 in its text. `wanted` selects the payloads, and all are marked by default.
 */
export function asAttachments(result: ToolResult, wanted?: (data: string) => boolean): ToolResult {
  return mapBlocks(result, (block) => {
    const payload = block._meta?.[ATTACHMENT_KEY] === undefined && payloadOf(block);
    return payload && wanted?.(payload.data) !== false ? withMetaKey(block, ATTACHMENT_KEY, true) : block;
  });
}

/**
 * Returns a function that puts a result in the envelopes that outer gateways have announced in the call's
 * `_meta`; `undefined` if there are none.
 */
export function announcedEnvelopeWrapper(call: ToolCall): ((result: ToolResult) => ToolResult) | undefined {
  if (call._meta?.[ENVELOPES_KEY] === undefined) return undefined;
  return (result) => announcedEnvelopes(call).reduce<ToolResult>(putInEnvelope, result);
}

/** The envelopes that a call's result will be put in, the innermost first. */
export function announcedEnvelopes({ _meta }: ToolCall): EnvelopeForm[] {
  const forms = _meta?.[ENVELOPES_KEY];
  return Array.isArray(forms)
    ? (forms.filter(isRecord).slice(0, MAX_ENVELOPES) as unknown as EnvelopeForm[])
    : [];
}
