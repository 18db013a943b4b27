import { RecentMap } from "../basics/recent-map.js";
import type { Awaitable } from "../contract/middleware.js";
import { type Id, keyOf, type Message, ownId, type Request } from "../protocol/jsonrpc.js";
import type { SdkMessageExtra } from "./extra.js";

/** The callbacks that wait for the response to a request which the pipeline has sent. */
export interface ResponseWaiter {
  /** The id of the caller's request that this one serves. */
  callerId: Id;
  /**
   * Set for a `tools/list` request of the pipeline's own. Its response is not queued behind notifications,
   * since a `notify` hook may be waiting for it.
   */
  skipsNotificationQueue?: boolean;
  onResponse(response: Message, extra: SdkMessageExtra | undefined): Awaitable<void>;
  onClose(reason: Error): void;
}

/** How many cancelled ids are remembered. Most never get a response, so the oldest have to be evicted. */
const MAX_ABANDONED = 1024;

/**
 * The requests sent in one direction of a connection that have no response yet. It matches responses to them,
 * and keeps their ids unique.
 */
export class PendingRequests {
  readonly #waiting = new Map<string, ResponseWaiter>();
  /**
   * The ids of cancelled requests. A late response to one is dropped, since it would reach the caller without
   * passing any stage.
   */
  readonly #abandoned = new RecentMap<string, true>(MAX_ABANDONED);
  #closed: Error | undefined;

  /**
   * Registers a request, and returns the message to send. That has a new id if `freshId` is set or its own id
   * is in use.
   */
  open(request: Request, waiter: ResponseWaiter, { freshId }: { freshId: boolean }): Request {
    if (this.#closed) throw this.#closed;
    let sent = freshId ? { ...request, id: ownId() } : request;
    while (this.#waiting.has(keyOf(sent.id)) || this.#abandoned.has(keyOf(sent.id)))
      sent = { ...request, id: ownId() };
    this.#waiting.set(keyOf(sent.id), waiter);
    return sent;
  }

  /** Stops waiting for a request. Its response is dropped if it still comes. */
  abandon(id: Id): void {
    if (this.#waiting.delete(keyOf(id))) this.#abandoned.set(keyOf(id), true);
  }

  /**
   * Removes and returns the waiter for a response: `null` if the request was abandoned, and `undefined` if
   * the id is unknown.
   */
  takeWaiter(id: Id): ResponseWaiter | null | undefined {
    const key = keyOf(id);
    const waiter = this.#waiting.get(key);
    this.#waiting.delete(key);
    return waiter ?? (this.#abandoned.delete(key) ? null : undefined);
  }

  /**
   * Maps the id of a sent request to the id of the caller's request that it serves. An unknown id is returned
   * unchanged.
   */
  callerIdOf(id: Id | undefined): Id | undefined {
    return id === undefined ? id : (this.#waiting.get(keyOf(id))?.callerId ?? id);
  }

  close(reason: Error): void {
    this.#closed = reason;
    const waiters = [...this.#waiting.values()];
    this.#waiting.clear();
    this.#abandoned.clear();
    for (const waiter of waiters) waiter.onClose(reason);
  }
}
