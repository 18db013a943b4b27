// `@toolpipe/core/jsonrpc`: the types, error codes and tests of JSON-RPC messages, for code that relays them.
// https://www.jsonrpc.org/specification

export type Id = string | number;
export type Fields = Record<string, unknown>;

/** Any JSON-RPC message: a request, a notification or a response. */
export interface Message {
  jsonrpc: "2.0";
  id?: Id | null;
  method?: string;
  params?: Fields;
  result?: Fields;
  error?: { code: number; message: string; data?: unknown };
}

export type Request = Message & { id: Id; method: string };

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
/** MCP's code for a missing resource, up to protocol version 2025-11-25. */
export const RESOURCE_NOT_FOUND = -32002;

// The `_meta` keys that MCP defines from protocol version 2026-07-28, which has no `initialize` handshake.
export const PROTOCOL_VERSION_KEY = "io.modelcontextprotocol/protocolVersion";
export const CLIENT_INFO_KEY = "io.modelcontextprotocol/clientInfo";
export const CLIENT_CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities";
export const SERVER_INFO_KEY = "io.modelcontextprotocol/serverInfo";
export const SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId";

/** Whether a message has a method and an id that is not null. */
export function isRequest(message: Message): message is Request {
  return typeof message.method === "string" && message.id !== undefined && message.id !== null;
}

/** Whether a message has no method, and an id that is not null. */
export function isResponse(message: Message): message is Message & { id: Id } {
  return message.method === undefined && message.id !== undefined && message.id !== null;
}

/** The id of the request that a message cancels, if it cancels one. */
export function cancelledBy({ method, params }: Message): Id | undefined {
  return method === "notifications/cancelled" ? (params?.requestId as Id | undefined) : undefined;
}

/** The `_meta` in the params of a request or notification. */
export function metaOf({ params }: Message): Fields | undefined {
  return params?._meta as Fields | undefined;
}

/**
 * Turns an id into a key for a map. The SDKs accept a response with id `"7"` for request `7`, so both get the
 * same key.
 */
export function keyOf(id: Id): string {
  const number = Number(id);
  return String(Number.isSafeInteger(number) ? number : id);
}

/**
 * toolpipe's own ids start here, in the upper half of the positive 32-bit integers. That is far from the ids
 * of hosts, which count from 0.
 */
const OWN_IDS = 2 ** 30;
/** A random start keeps apart the ids of several processes in a chain of proxies. */
let lastOwnId = Math.floor(Math.random() * OWN_IDS);

/**
 * Returns a new id for a request that toolpipe itself sends. It is an integer, since some servers can echo
 * nothing else.
 */
export function ownId(): number {
  lastOwnId = (lastOwnId + 1) % OWN_IDS;
  return OWN_IDS + lastOwnId;
}

/** Builds an error response. `id` is `null` if the request's id is not known. */
export function errorResponse(id: Id | null, code: number, message: string, data?: unknown): Message {
  return { jsonrpc: "2.0", id, error: { code, message, ...(data !== undefined && { data }) } };
}
