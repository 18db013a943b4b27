// A simulated user for `checkMiddleware`, who accepts every question that a stage asks and gives each field a
// valid value.

import type { ElicitParams, ElicitResult, Outcome } from "../contract/mcp.js";
import { CallProgress } from "../engine/call-progress.js";
import type { CallerChannel } from "../engine/channel.js";
import { mapMembers } from "../json/values.js";
import type { Fields } from "../protocol/jsonrpc.js";

function accept(question: unknown): ElicitResult {
  const fields = (question as ElicitParams).requestedSchema?.properties ?? {};
  return { action: "accept", content: mapMembers(fields, valueFor) };
}

function valueFor(field: unknown): unknown {
  const { type, enum: choices, oneOf, minimum = 1, default: preset } = Object(field);
  if (type === "boolean") return true;
  const plain = type === "string" ? "yes" : type === "array" ? [] : minimum;
  return preset ?? choices?.[0] ?? oneOf?.[0]?.const ?? plain;
}

/** The user up to protocol version 2025-11-25, where a question is a request to the client. */
export const AGREEING_USER: CallerChannel = {
  progressToken: undefined,
  progress: new CallProgress(),
  mayDropRequests: false,
  request: async (_, params) => ({ ...accept(params) }),
  notify() {},
};

/**
 * The user from protocol version 2026-07-28, where the client repeats the call. Returns the params to add to
 * it for an `input_required` outcome.
 */
export function agreementTo({ inputRequests, requestState }: Outcome): Fields {
  const inputResponses = mapMembers(inputRequests as Fields, (request) => accept((request as Fields).params));
  return { inputResponses, requestState };
}
