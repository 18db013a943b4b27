import { type Id, isRequest, isResponse, keyOf, type Message } from "@toolpipe/core/jsonrpc";
import { jsonEqual } from "@toolpipe/core/kit";
import type { LinkHandlers } from "../upstream/link.js";
import type { Unreadable } from "../wire/codec.js";
import type { Source } from "../wire/source.js";

/** The methods that only a client sends. */
const CLIENTS_METHODS =
  /^(?:initialize$|(?:server|tools|prompts|resources|completion|logging|subscriptions)\/|notifications\/(?:initialized|roots\/))/;
const MAX_REMEMBERED = 16;
/** How long the true message has to follow what may be a log of it. One that is broken would fail its call. */
const WAIT_MS = { message: 25, unreadable: 250 };

export type MessageHandlers = Pick<LinkHandlers, "onMessage" | "onUnreadable">;

/** Tells a message behind noise from a line of the server's log that quotes a message, its own or the host's. */
export class Quotes {
  readonly #handlers: MessageHandlers;
  /** The latest responses that the server was sent. */
  readonly #responses: Message[] = [];
  #latestRequestId: Id | undefined;
  #held: { id: Id | undefined; isResponse: boolean; release(): void; timer: NodeJS.Timeout } | undefined;

  constructor(handlers: MessageHandlers) {
    this.#handlers = handlers;
  }

  noteSent(message: Message): void {
    if (isResponse(message) && this.#responses.push(message) > MAX_REMEMBERED) this.#responses.shift();
  }

  /** Whether a message is one that the server was sent. */
  isEcho(message: Message): boolean {
    const { method } = message;
    return method ? CLIENTS_METHODS.test(method) : this.#responses.some((sent) => jsonEqual(sent, message));
  }

  /** Takes a message that is beyond doubt. It replaces a quote of itself that came just before. */
  pass(source: Source): void {
    const { message } = source;
    const held = this.#held;
    if (held) {
      const hasId = held.id === undefined || keyOf(held.id) === keyOf(message.id ?? "");
      this.release({ drops: hasId && held.isResponse === isResponse(message) });
    }
    if (isRequest(message)) this.#latestRequestId = message.id;
    this.#handlers.onMessage(source);
  }

  /** Takes a message that stands where a log would quote one. */
  doubt(source: Source): void {
    const { id, method } = source.message;
    if (id === undefined || id === null) this.pass(source);
    else if (method === undefined || id !== this.#latestRequestId)
      this.#hold(id, method === undefined, WAIT_MS.message, () => this.pass(source));
  }

  refuse(unreadable: Unreadable, { isQuoted }: { isQuoted: boolean }): void {
    const report = (): void => this.#handlers.onUnreadable(unreadable);
    if (!isQuoted) {
      this.release();
      report();
    } else if (!this.#responses.some(({ id }) => id === unreadable.id))
      this.#hold(unreadable.id, true, WAIT_MS.unreadable, report);
  }

  /** Ends the wait for a true message. */
  release({ drops = false } = {}): void {
    const held = this.#held;
    this.#held = undefined;
    clearTimeout(held?.timer);
    if (!drops) held?.release();
  }

  #hold(id: Id | undefined, isResponse: boolean, ms: number, release: () => void): void {
    this.release();
    // What has come meanwhile is read first.
    const timer = setTimeout(() => setImmediate(() => this.#held?.timer === timer && this.release()), ms);
    this.#held = { id, isResponse, release, timer };
  }
}
