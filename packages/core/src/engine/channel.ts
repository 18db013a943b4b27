import type { Notification } from "../contract/mcp.js";
import type { Awaitable } from "../contract/middleware.js";
import type { Fields } from "../protocol/jsonrpc.js";
import type { CallProgress } from "./call-progress.js";

/** The way back to the caller of one call, for what the stages say or ask before they answer. */
export interface CallerChannel {
  /** Set if the caller has asked for progress. */
  readonly progressToken: unknown;
  readonly progress: CallProgress;
  /**
   * Set where an SDK stands between the stages and the connection, as under `wrapHandler`. The client's capabilities may
   * then be unknown. Version 2 takes `input_required` on either era, and asks the user by itself.
   */
  readonly sdk?: "v1" | "v2";
  /** Set where a request to the caller may be dropped with no error, as an HTTP server does that answers in plain JSON. */
  readonly mayDropRequests: boolean;
  /** Sends the caller a request, which the signal cancels. Only the era that has sessions allows that. */
  request(method: string, params: Fields | undefined, signal: AbortSignal): Promise<Fields>;
  /** Sends the notification that `make` gives, if any, in its turn among those of the call. */
  notify(make: () => Awaitable<Notification | null>): void;
}
