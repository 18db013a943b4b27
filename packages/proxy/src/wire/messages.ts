// Constants and helpers for the parts of MCP messages that the proxy routes by.
import {
  errorResponse,
  type Fields,
  type Id,
  METHOD_NOT_FOUND,
  type Message,
  PROTOCOL_VERSION_KEY,
  SUBSCRIPTION_KEY,
} from "@toolpipe/core/jsonrpc";

export const LISTEN = "subscriptions/listen";
export const ACKNOWLEDGED = "notifications/subscriptions/acknowledged";
export const DISCOVER = "server/discover";
export const INITIALIZED: Message = { jsonrpc: "2.0", method: "notifications/initialized" };

/** The JSON-RPC error code for HTTP headers that disagree with the request's body. */
export const HEADER_MISMATCH = -32_020;

/** The latest protocol version that has sessions and `initialize`. */
export const LATEST_SESSION_VERSION = "2025-11-25";

/** The capabilities whose lists can change. */
export const LIST_KINDS = ["tools", "prompts", "resources"] as const;
export type ListKind = (typeof LIST_KINDS)[number];

/** The methods that list something, with the field that holds the list. */
export const LISTS = new Map([
  ["tools/list", "tools"],
  ["prompts/list", "prompts"],
  ["resources/list", "resources"],
  ["resources/templates/list", "resourceTemplates"],
  ["tasks/list", "tasks"],
]);

/** The members that a list result needs from protocol version 2026-07-28, set so that it is not cached. */
export const UNCACHED = { resultType: "complete", ttlMs: 0, cacheScope: "private" };

export function isId(value: unknown): value is Id {
  return typeof value === "string" || typeof value === "number";
}

/** The `_meta` of a message's params or result. */
export function metaIn({ params, result }: Message): Fields | undefined {
  return (params ?? result)?._meta as Fields | undefined;
}

/**
 * Whether a request is of protocol version 2026-07-28 or later. Those versions have no sessions, so each
 * request names its version in `_meta`.
 */
export function isOfStatelessEra(request: Message): boolean {
  return typeof metaIn(request)?.[PROTOCOL_VERSION_KEY] === "string";
}

/** The id of the `subscriptions/listen` request that a message belongs to. */
export function subscriptionOf(message: Message): Id | undefined {
  const id = metaIn(message)?.[SUBSCRIPTION_KEY];
  return isId(id) ? id : undefined;
}

/**
 * Whether a message is an error response whose id is `null` or missing, because its sender could not tell
 * which request it was for.
 */
export function isErrorWithoutId({ id, method, error }: Message): boolean {
  return method === undefined && (id ?? undefined) === undefined && !!error;
}

export function withParams(message: Message, fields: Fields): Message {
  return { ...message, params: { ...message.params, ...fields } };
}

export function withMeta(message: Message, fields: Fields): Message {
  const key = message.result ? "result" : "params";
  return { ...message, [key]: { ...message[key], _meta: { ...metaIn(message), ...fields } } };
}

/** The contents of a response, without its id. */
export type ResultOrError = Pick<Message, "result" | "error">;

export function responseWith(id: Id, { result, error }: ResultOrError): Message {
  return error ? { jsonrpc: "2.0", id, error } : { jsonrpc: "2.0", id, result };
}

export function methodNotFound(id: Id | null): Message {
  return errorResponse(id, METHOD_NOT_FOUND, "Method not found");
}

export function cancellation(requestId: Id, reason?: string): Message {
  return {
    jsonrpc: "2.0",
    method: "notifications/cancelled",
    params: { requestId, ...(reason && { reason }) },
  };
}

export function listChanged(kind: ListKind): Message {
  return { jsonrpc: "2.0", method: `notifications/${kind}/list_changed` };
}

/**
 * The `list_changed` notifications for the `subscriptions/listen` request with this id (protocol version
 * 2026-07-28), limited to the kinds that its filter asks for.
 */
export function listsChangedFor(id: Id, filter: unknown, kinds: readonly ListKind[]): Message[] {
  return kinds
    .filter((kind) => (filter as Fields | undefined)?.[`${kind}ListChanged`] === true)
    .map((kind) => withMeta(listChanged(kind), { [SUBSCRIPTION_KEY]: id }));
}
