import { type Id, isRequest, isResponse, keyOf, type Message } from "@toolpipe/core/jsonrpc";
import { jsonEqual } from "@toolpipe/core/kit";
import type { LinkHandlers } from "../upstream/link.js";
import type { UnreadableMessage } from "../wire/codec.js";
import type { MessageSource } from "../wire/source.js";

/** The methods that only a client sends. */
const CLIENT_METHODS =
  /^(?:initialize$|(?:server|tools|prompts|resources|completion|logging|subscriptions)\/|notifications\/(?:initialized|roots\/))/;
const MAX_REMEMBERED = 16;
/**
 * How long a possible quote is held back, in case the real message follows. A broken message is held longer,
 * because reporting it fails its request.
 */
const WAIT_MS = { message: 25, unreadable: 250 };

export type MessageHandlers = Pick<LinkHandlers, "onMessage" | "onUnreadable">;

/**
 * Distinguishes a real message that follows noise on a server's stdout from a log line that quotes a message,
 * such as `Sending: {"jsonrpc":…}`. The log may quote the server's messages or the host's. A possible quote
 * is held back briefly, and dropped if the real message follows.
 */
export class QuotedMessageFilter {
  readonly #handlers: MessageHandlers;
  /** The latest responses that were sent to the server. */
  readonly #responses: Message[] = [];
  /** The id of the latest request from the server, so that a quote which follows it can be dropped. */
  #latestRequestId: Id | undefined;
  #held: { id: Id | undefined; isResponse: boolean; release(): void; timer: NodeJS.Timeout } | undefined;

  constructor(handlers: MessageHandlers) {
    this.#handlers = handlers;
  }

  noteSent(message: Message): void {
    if (isResponse(message) && this.#responses.push(message) > MAX_REMEMBERED) this.#responses.shift();
  }

  /** Whether a message is an echo of one that was sent to the server. */
  isEcho(message: Message): boolean {
    const { method } = message;
    return method ? CLIENT_METHODS.test(method) : this.#responses.some((sent) => jsonEqual(sent, message));
  }

  /** Passes on a message that is certainly real. A held quote of the same message is dropped. */
  addMessage(source: MessageSource): void {
    const { message } = source;
    const held = this.#held;
    if (held) {
      const idMatches = held.id === undefined || keyOf(held.id) === keyOf(message.id ?? "");
      this.release({ drops: idMatches && held.isResponse === isResponse(message) });
    }
    if (isRequest(message)) this.#latestRequestId = message.id;
    this.#handlers.onMessage(source);
  }

  /**
   * Handles a message that may be a log's quote. A notification is passed on at once, and a copy of the
   * server's latest request is dropped. Anything else is held back.
   */
  addPossibleQuote(source: MessageSource): void {
    const { id, method } = source.message;
    if (id === undefined || id === null) this.addMessage(source);
    else if (method === undefined || id !== this.#latestRequestId)
      this.#hold(id, method === undefined, WAIT_MS.message, () => this.addMessage(source));
  }

  /**
   * Reports an unreadable message. If it may be a quote, it is held back first, or dropped if it has the id
   * of a response that was sent to the server.
   */
  addUnreadable(unreadable: UnreadableMessage, { isQuoted }: { isQuoted: boolean }): void {
    const report = (): void => this.#handlers.onUnreadable(unreadable);
    if (!isQuoted) {
      this.release();
      report();
    } else if (!this.#responses.some(({ id }) => id === unreadable.id))
      this.#hold(unreadable.id, true, WAIT_MS.unreadable, report);
  }

  /** Stops holding the possible quote, and passes it on unless `drops` is set. */
  release({ drops = false } = {}): void {
    const held = this.#held;
    this.#held = undefined;
    clearTimeout(held?.timer);
    if (!drops) held?.release();
  }

  #hold(id: Id | undefined, isResponse: boolean, ms: number, release: () => void): void {
    this.release();
    // `setImmediate` lets output that has already arrived be read first.
    const timer = setTimeout(() => setImmediate(() => this.#held?.timer === timer && this.release()), ms);
    this.#held = { id, isResponse, release, timer };
  }
}
