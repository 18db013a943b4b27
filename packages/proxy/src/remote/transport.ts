import type { EventHandlers } from "./events.js";
import type { Refusal } from "./refusal.js";

/** One message on its way to a remote server. */
export interface Post {
  method: string | undefined;
  body: Buffer | string;
  headers: Record<string, string>;
  signal: AbortSignal;
  /** Only for a request. */
  call?: {
    isOpen(): boolean;
    /** Resolves when it no longer is. */
    ended: Promise<void>;
    /** Takes what comes in the response to this very POST. */
    onMessages: EventHandlers["onMessages"];
  };
}

/** One of the two ways to speak MCP over HTTP. */
export interface RemoteTransport {
  /** Whether the server keeps a session, which it could end. */
  readonly hasSession: boolean;
  /** Gives what went wrong, if anything. It rejects with the network's errors. */
  post(post: Post): Promise<Refusal | undefined>;
  /** With `saysGoodbye`, it tells the server that the session is over. */
  close(options: { saysGoodbye: boolean }): Promise<void>;
}

export const JSON_BODY = { "content-type": "application/json" };
