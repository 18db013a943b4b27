import { deferred, RecentMap } from "@toolpipe/core/internal";
import { type Fields, type Id, isResponse, type Message, ownId } from "@toolpipe/core/jsonrpc";
import { cancellation } from "../wire/messages.js";

/** Requests of toolpipe's own to an upstream. */
export class Requests {
  readonly #send: (message: Message) => void;
  readonly #waiting = new Map<Id, (response: Message) => void>();
  readonly #cancelled = new RecentMap<Id, true>();

  constructor(send: (message: Message) => void) {
    this.#send = send;
  }

  /** Gives the response, be it a result or an error. It never comes if the request is aborted. */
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

  /** Takes a message if it answers one of these requests. */
  take(message: Message): boolean {
    if (!isResponse(message)) return false;
    this.#waiting.get(message.id)?.(message);
    return this.#waiting.delete(message.id) || this.#cancelled.delete(message.id);
  }
}
