import type { Notification } from "../contract/mcp.js";
import type { Awaitable } from "../contract/middleware.js";
import type { Fields } from "../protocol/jsonrpc.js";
import type { CallProgress } from "./call-progress.js";

/**
 * Sends notifications and requests to the caller of one tool call, while that call is running.
 * `context.progress` and `context.elicit` use it. It is implemented for transports and for `wrapHandler`.
 */
export interface CallerChannel {
  /** Set if the caller has asked for progress. */
  readonly progressToken: unknown;
  readonly progress: CallProgress;
  /**
   * The SDK's version, if an SDK is between the stages and the connection, as under `wrapHandler`. The
   * client's capabilities may then be unknown. SDK v2 accepts an `input_required` result on every protocol
   * version, and asks the user itself.
   */
  readonly sdk?: "v1" | "v2";
  /**
   * Whether a request to the caller may be dropped with no error, as it is by an HTTP server that responds in
   * plain JSON.
   */
  readonly mayDropRequests: boolean;
  /**
   * Sends the caller a request, which the signal cancels. Only protocol versions up to 2025-11-25 allow that.
   */
  request(method: string, params: Fields | undefined, signal: AbortSignal): Promise<Fields>;
  /** Sends the notification that `make` returns, if any, after the call's earlier notifications. */
  notify(make: () => Awaitable<Notification | null>): void;
}
