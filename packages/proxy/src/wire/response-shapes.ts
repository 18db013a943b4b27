// Checks a response's shape against the method of its request.
import { errorResponse, type Id, INTERNAL_ERROR, type Message } from "@toolpipe/core/jsonrpc";
import { isRecord } from "@toolpipe/core/kit";
import { DISCOVER, LISTS } from "./messages.js";

/** For each method, the result members that identify a response to it. Any one of them is enough. */
const RESULT_MEMBERS = new Map<string, string[]>([
  ...[...LISTS].map(([method, field]): [string, string[]] => [method, [field]]),
  ["initialize", ["protocolVersion"]],
  [DISCOVER, ["supportedVersions"]],
  ["tools/call", ["content", "structuredContent", "isError", "task", "inputRequests"]],
  ["tasks/result", ["content", "structuredContent"]],
  ["resources/read", ["contents"]],
  ["prompts/get", ["messages"]],
  ["completion/complete", ["completion"]],
]);
const ALL_RESULT_MEMBERS = [...RESULT_MEMBERS.values()].flat();

/** The methods whose result is empty. */
const EMPTY_RESULT_METHODS = ["ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"];

/**
 * Whether a response could belong to a request with this method, judging by its shape. An error could belong
 * to any request.
 */
export function mayBeResponseTo(method: string, { result, error }: Message): boolean {
  const has = (member: string): boolean => isRecord(result) && member in result;
  return !!error || (RESULT_MEMBERS.get(method)?.some(has) ?? !ALL_RESULT_MEMBERS.some(has));
}

/**
 * Replaces a response whose result is not an object, such as `"pong"`. The SDKs would drop it, and its
 * request would never end. A method with an empty result gets `{}`, and any other gets an error that has the
 * result in its `data`.
 */
export function withObjectResult(response: Message, { id, method }: { id: Id; method: string }): Message {
  const { result, error } = response;
  if (error || isRecord(result)) return response;
  if (EMPTY_RESULT_METHODS.includes(method)) return { ...response, result: {} };
  const statement =
    "The request was served, but the server's result is no object, as MCP requires. It is in this error's data";
  return errorResponse(id, INTERNAL_ERROR, statement, { result });
}
