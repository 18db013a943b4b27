import { RecentMap } from "../basics/recent-map.js";
import type { Awaitable } from "../contract/middleware.js";
import { type Id, keyOf, type Message, ownId, type Request } from "../protocol/jsonrpc.js";
import type { Extra } from "./extra.js";

/** Who waits for the answer to a request that was sent inward. */
export interface Waiter {
  /** The id of the caller's request that this one serves. */
  callerId: Id;
  /** Set for a listing of the pipeline's own. A stage may be waiting for it, so it has to wait for no stage. */
  isUrgent?: boolean;
  onResponse(response: Message, extra: Extra | undefined): Awaitable<void>;
  onClose(reason: Error): void;
}

/** How many cancelled ids are remembered. Most never get an answer, so the oldest must make room. */
const MAX_ABANDONED = 1024;

/** The requests that the inner side has yet to answer. */
export class PendingRequests {
  readonly #waiting = new Map<string, Waiter>();
  /** A late answer to one of these would reach the caller without passing any stage. */
  readonly #abandoned = new RecentMap<string, true>(MAX_ABANDONED);
  #closed: Error | undefined;

  /** Registers a request, and gives it as it is to be sent: under a fresh id if its own is taken. */
  open(request: Request, waiter: Waiter, { freshId }: { freshId: boolean }): Request {
    if (this.#closed) throw this.#closed;
    let sent = freshId ? { ...request, id: ownId() } : request;
    while (this.#waiting.has(keyOf(sent.id)) || this.#abandoned.has(keyOf(sent.id)))
      sent = { ...request, id: ownId() };
    this.#waiting.set(keyOf(sent.id), waiter);
    return sent;
  }

  /** Stops waiting for a request. Its answer is dropped if it still comes. */
  abandon(id: Id): void {
    if (this.#waiting.delete(keyOf(id))) this.#abandoned.set(keyOf(id), true);
  }

  /** Takes the waiter for a response: `null` if it was abandoned, `undefined` if it is none of ours. */
  settle(id: Id): Waiter | null | undefined {
    const key = keyOf(id);
    const waiter = this.#waiting.get(key);
    this.#waiting.delete(key);
    return waiter ?? (this.#abandoned.delete(key) ? null : undefined);
  }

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
