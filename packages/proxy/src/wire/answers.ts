// What the answer to each method looks like.
import { errorResponse, type Id, INTERNAL_ERROR, type Message } from "@toolpipe/core/jsonrpc";
import { isRecord } from "@toolpipe/core/kit";
import { DISCOVER, LISTS } from "./messages.js";

/** The members of a result, of which one shows that it answers this method. */
const MEMBERS = new Map<string, string[]>([
  ...[...LISTS].map(([method, field]): [string, string[]] => [method, [field]]),
  ["initialize", ["protocolVersion"]],
  [DISCOVER, ["supportedVersions"]],
  ["tools/call", ["content", "structuredContent", "isError", "task", "inputRequests"]],
  ["tasks/result", ["content", "structuredContent"]],
  ["resources/read", ["contents"]],
  ["prompts/get", ["messages"]],
  ["completion/complete", ["completion"]],
]);
const ALL_MEMBERS = [...MEMBERS.values()].flat();

/** The methods whose result says nothing but that they are done. */
const WITHOUT_OUTPUT = ["ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"];

/** Whether a response can be the answer to a request of this method, by its form. An error can answer any. */
export function mayAnswer(method: string, { result, error }: Message): boolean {
  const has = (member: string): boolean => isRecord(result) && member in result;
  return !!error || (MEMBERS.get(method)?.some(has) ?? !ALL_MEMBERS.some(has));
}

/** The SDKs drop a response whose result is no object, such as `"pong"`, and its request then never ends. */
export function withObjectResult(response: Message, { id, method }: { id: Id; method: string }): Message {
  const { result, error } = response;
  if (error || isRecord(result)) return response;
  if (WITHOUT_OUTPUT.includes(method)) return { ...response, result: {} };
  const statement =
    "The request was served, but the server's result is no object, as MCP requires. It is in this error's data";
  return errorResponse(id, INTERNAL_ERROR, statement, { result });
}
