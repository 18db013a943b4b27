export type Id = string | number;
export type Fields = Record<string, unknown>;

export interface Message {
  jsonrpc: "2.0";
  id?: Id | null;
  method?: string;
  params?: Fields;
  result?: Fields;
  error?: { code: number; message: string; data?: unknown };
}

export type Request = Message & { id: Id; method: string };

/** A message as it was read. It travels beside that message, and beside what the stages make of it. */
export interface Source {
  message: Message;
  /** Its line, with the line break, if it came as one. */
  line?: Buffer;
  /** Its number literals that a double can't hold. */
  inexact?: string[];
}

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;

export const PROTOCOL_VERSION_KEY = "io.modelcontextprotocol/protocolVersion";
export const SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId";

export function isRequest(message: Message): message is Request {
  return typeof message.method === "string" && message.id !== undefined && message.id !== null;
}

export function isResponse(message: Message): message is Message & { id: Id } {
  return message.method === undefined && message.id !== undefined && message.id !== null;
}

/** The id of the request that a message cancels, if it cancels one. */
export function cancelledBy({ method, params }: Message): Id | undefined {
  return method === "notifications/cancelled" ? (params?.requestId as Id | undefined) : undefined;
}

export function metaOf({ params }: Message): Fields | undefined {
  return params?._meta as Fields | undefined;
}

/** The SDKs take a response with id `"7"` for the answer to request `7`. */
export function keyOf(id: Id): string {
  return String(id);
}

export function errorResponse(id: Id | null, code: number, message: string): Message {
  return { jsonrpc: "2.0", id, error: { code, message } };
}
