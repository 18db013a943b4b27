import type { EventHandlers } from "./events.js";
import type { HttpFailure } from "./http-failure.js";

/** One message to be POSTed to a remote server. */
export interface OutgoingPost {
  method: string | undefined;
  body: Buffer | string;
  headers: Record<string, string>;
  signal: AbortSignal;
  /** Present only if the message is a request. */
  call?: {
    /** Whether the request is still pending. */
    isOpen(): boolean;
    /** Resolves when the request is no longer pending. */
    ended: Promise<void>;
    /** Receives the messages in the HTTP response to this POST. */
    onMessages: EventHandlers["onMessages"];
  };
}

/** A client transport for MCP over HTTP: Streamable HTTP, or the older HTTP+SSE. */
export interface RemoteTransport {
  /** Whether the server keeps a session, which it could end. */
  readonly hasSession: boolean;
  /** Sends a message, and resolves to the failure if there is one. It rejects on a network error. */
  post(post: OutgoingPost): Promise<HttpFailure | undefined>;
  /** Closes the transport. With `deletesSession`, it tells the server that the session is over. */
  close(options: { deletesSession: boolean }): Promise<void>;
}

export const JSON_CONTENT_TYPE = { "content-type": "application/json" };
