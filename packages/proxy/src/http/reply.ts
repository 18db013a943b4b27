import type { ServerResponse } from "node:http";
import type { Message } from "@toolpipe/core/jsonrpc";
import type { Log } from "../log.js";
import { encode } from "../wire/codec.js";
import type { MessageSource } from "../wire/source.js";

export interface ReplyOptions {
  /** How long the HTTP headers are held back, so that they can be sent together with the first message. */
  headersAfterMs: number;
  headers: Record<string, string>;
  /** Called when the client has too much unread, and again when it has caught up or disconnected. */
  onCongestion?(congested: boolean): void;
  log: Log;
}

const EVENT_HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-cache, no-transform",
  "x-accel-buffering": "no",
};

/** The interval between keep-alive comments. Load balancers close a stream that is silent for long. */
export const KEEP_ALIVE_MS = 15_000;
/** How long a congested client may read nothing before it is disconnected. */
const STALL_MS = 60_000;
const CONGESTED_BYTES = 2 ** 20;
/**
 * How much a client may leave unread before it is disconnected. A server that other clients also use can't be
 * paused for one of them, so its messages pile up.
 */
const MAX_UNREAD_MIB = 64;
/** A message up to this size is joined with its event framing into one write. A larger one is not copied. */
const SMALL_BYTES = 65_536;
const EVENT_START = "event: message\ndata: ";
const CARRIAGE_RETURN = 0x0d;

/** Writes the response to one HTTP request: a stream of server-sent events, or one message as JSON. */
export class HttpReply {
  readonly #response: ServerResponse;
  readonly #options: ReplyOptions;
  #timer: NodeJS.Timeout;
  #isCongested = false;

  constructor(response: ServerResponse, options: ReplyOptions) {
    this.#response = response;
    this.#options = options;
    this.#timer = setTimeout(() => this.#keepAlive(), options.headersAfterMs).unref();
  }

  get isOpen(): boolean {
    return !this.#response.destroyed && !this.#response.writableEnded;
  }

  /** Writes a message as an event. If the message can't be serialised, it throws and writes nothing. */
  send(message: Message, source: MessageSource | undefined, { isLast }: { isLast: boolean }): void {
    const response = this.#response;
    if (this.isOpen && response.writableLength > MAX_UNREAD_MIB * 2 ** 20) {
      this.#options.log(`An HTTP client is cut off, as it has left over ${MAX_UNREAD_MIB} MiB unread.`);
      response.destroy();
    }
    if (!this.isOpen) return;
    // JSON allows a carriage return between tokens, but in an event it would end the line. Such a message is
    // serialised anew.
    const asRead = source?.line?.includes(CARRIAGE_RETURN) ? { ...source, line: undefined } : source;
    const line = encode(message, asRead, this.#options.log);
    const pieces = line.length <= SMALL_BYTES ? [`${EVENT_START}${line}\n`] : [EVENT_START, line, "\n"];
    if (isLast) this.#end(200, EVENT_HEADERS, pieces);
    else {
      this.#begin();
      for (const piece of pieces) response.write(piece);
      this.#watchBacklog();
    }
  }

  /**
   * Ends the response with one message: as JSON with this status, or as a last event if the stream has begun.
   */
  finish(status: number, message: Message, source: MessageSource | undefined): void {
    if (this.#response.headersSent) this.send(message, source, { isLast: true });
    else
      this.#end(status, { "content-type": "application/json" }, [encode(message, source, this.#options.log)]);
  }

  /** Ends the stream with no further message. */
  end(): void {
    this.#end(200, EVENT_HEADERS, []);
  }

  #end(status: number, headers: Record<string, string>, pieces: (Buffer | string)[]): void {
    const response = this.#response;
    clearTimeout(this.#timer);
    if (!this.isOpen) return;
    if (!response.headersSent) {
      const length = pieces.reduce((sum, piece) => sum + Buffer.byteLength(piece), 0);
      response.writeHead(status, { ...headers, ...this.#options.headers, "content-length": length });
    }
    for (const piece of pieces.slice(0, -1)) response.write(piece);
    response.end(pieces.at(-1));
    this.#watchBacklog();
  }

  #begin(): void {
    if (!this.#response.headersSent)
      this.#response.writeHead(200, { ...EVENT_HEADERS, ...this.#options.headers });
  }

  #keepAlive(): void {
    if (!this.isOpen) return;
    const hasBegun = this.#response.headersSent;
    this.#begin();
    if (!hasBegun) this.#response.flushHeaders();
    // Skip the keep-alive while output is unread. A write would reset the socket timeout of a stalled client.
    else if (this.#response.writableLength === 0) this.#response.write(": keepalive\n\n");
    this.#timer = setTimeout(() => this.#keepAlive(), KEEP_ALIVE_MS).unref();
  }

  /** Reports congestion while the client has too much unread, and disconnects a client that stalls. */
  #watchBacklog(): void {
    const response = this.#response;
    if (this.#isCongested || response.writableLength <= CONGESTED_BYTES) return;
    const relieve = (): void => {
      response.off("drain", relieve).off("close", relieve);
      if (this.isOpen) response.setTimeout(0);
      this.#isCongested = false;
      this.#options.onCongestion?.(false);
    };
    // With no `timeout` listener, Node closes the socket when the timeout expires.
    response.on("drain", relieve).on("close", relieve).setTimeout(STALL_MS);
    this.#isCongested = true;
    this.#options.onCongestion?.(true);
  }
}
