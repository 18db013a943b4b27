import { deferred, RecentMap } from "@toolpipe/core/internal";
import { type Fields, type Id, isResponse, type Message, ownId } from "@toolpipe/core/jsonrpc";
import { cancellation } from "../wire/messages.js";

/**
 * Sends requests that toolpipe makes by itself, rather than relays, and matches their responses. Their ids
 * are 31-bit integers, which any server can echo. Pass every incoming message to `take`.
 */
export class OwnRequests {
  readonly #send: (message: Message) => void;
  readonly #waiting = new Map<Id, (response: Message) => void>();
  /** The ids of cancelled requests, so that `take` also consumes a late response to one. */
  readonly #cancelled = new RecentMap<Id, true>();

  constructor(send: (message: Message) => void) {
    this.#send = send;
  }

  /**
   * Sends a request, and resolves to its response, whether that has a result or an error. If `signal` aborts,
   * the request is cancelled and the promise never settles.
   */
  ask(method: string, params?: Fields, signal?: AbortSignal): Promise<Message> {
    const id = ownId();
    const { promise, resolve } = deferred<Message>();
    const cancel = (): void => {
      if (!this.#waiting.delete(id)) return;
      this.#cancelled.set(id, true);
      this.#send(cancellation(id));
    };
    if (signal?.aborted) return promise;
    signal?.addEventListener("abort", cancel);
    this.#waiting.set(id, resolve);
    this.#send({ jsonrpc: "2.0", id, method, ...(params && { params }) });
    return promise.finally(() => signal?.removeEventListener("abort", cancel));
  }

  /** Consumes a message if it is the response to one of these requests, and returns whether it was. */
  take(message: Message): boolean {
    if (!isResponse(message)) return false;
    this.#waiting.get(message.id)?.(message);
    return this.#waiting.delete(message.id) || this.#cancelled.delete(message.id);
  }
}
