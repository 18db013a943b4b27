import { type Fields, type Id, isResponse, type Message } from "@toolpipe/core/jsonrpc";
import { deferred } from "../wait.js";
import { cancellation } from "../wire/messages.js";

/** The random part keeps apart the ids of several proxies in a chain. */
const OWN_PREFIX = `toolpipe-own-${Math.random().toString(36).slice(2, 8)}-`;
let lastId = 0;

/** An id that no host uses, and no other part of the proxy. */
export function ownId(): string {
  return OWN_PREFIX + ++lastId;
}

/** Requests of toolpipe's own to an upstream. */
export class Requests {
  readonly #send: (message: Message) => void;
  readonly #waiting = new Map<Id, (response: Message) => void>();
  readonly #prefix = `${ownId()}-`;
  #lastId = 0;

  constructor(send: (message: Message) => void) {
    this.#send = send;
  }

  /** Gives the response, be it a result or an error. It never comes if the request is aborted. */
  ask(method: string, params?: Fields, signal?: AbortSignal): Promise<Message> {
    const id = this.#prefix + ++this.#lastId;
    const { promise, resolve } = deferred<Message>();
    const cancel = (): void => {
      if (!this.#waiting.delete(id)) return;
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
    if (!isResponse(message) || typeof message.id !== "string" || !message.id.startsWith(this.#prefix))
      return false;
    this.#waiting.get(message.id)?.(message);
    this.#waiting.delete(message.id);
    return true;
  }
}
