import type { AuthInfo } from "../contract/mcp.js";
import type { Awaitable } from "../contract/middleware.js";
import type { Id, Message } from "../protocol/jsonrpc.js";
import type { HttpRequest } from "./caller.js";

/** What travels beside a message: the options of `send`, or the extra argument of `onmessage`. */
export interface Extra {
  relatedRequestId?: Id;
  requestSignal?: AbortSignal;
  headers?: Record<string, string>;
  authInfo?: AuthInfo;
  request?: HttpRequest;
  requestInfo?: HttpRequest;
  /** From a proxy, which may have given the request another id, and is no SDK's HTTP server. */
  relayed?: HttpRequest & { id?: Id | null };
}

/** Hands a message to one side: to the transport, or to the SDK. */
export type Deliver = (message: Message, extra?: Extra) => Awaitable<void>;
