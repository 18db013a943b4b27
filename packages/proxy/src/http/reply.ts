import type { ServerResponse } from "node:http";
import type { Message } from "@toolpipe/core/jsonrpc";
import type { Log } from "../log.js";
import { encode } from "../wire/codec.js";
import type { Source } from "../wire/source.js";

export interface ReplyOptions {
  /** How long the headers wait for a first message to go with. */
  headersAfterMs: number;
  headers: Record<string, string>;
  /** Told when the client has much left to read, and when it has caught up or gone. */
  onCongestion?(congested: boolean): void;
  log: Log;
}

const EVENT_HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-cache, no-transform",
  "x-accel-buffering": "no",
};

/** Load balancers close a stream that is silent for long. */
export const KEEP_ALIVE_MS = 15_000;
/** How long a client may leave its response unread. */
const STALL_MS = 60_000;
const CONGESTED_BYTES = 2 ** 20;
/** A server that others use too can't be made to wait for one client, so its messages pile up to here. */
const MAX_UNREAD_MIB = 64;
/** A message up to this size is copied into one piece with its frame. */
const SMALL_BYTES = 65_536;
const EVENT_START = "event: message\ndata: ";
const CARRIAGE_RETURN = 0x0d;

/** The response to one HTTP request: a stream of server-sent events, or one message as JSON. */
export class Reply {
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

  /** Writes an event. It throws, with nothing written, if the message is no JSON. */
  send(message: Message, source: Source | undefined, { isLast }: { isLast: boolean }): void {
    const response = this.#response;
    if (this.isOpen && response.writableLength > MAX_UNREAD_MIB * 2 ** 20) {
      this.#options.log(`An HTTP client is cut off, as it has left over ${MAX_UNREAD_MIB} MiB unread.`);
      response.destroy();
    }
    if (!this.isOpen) return;
    // In an event, a carriage return between two tokens would end the line.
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

  /** Ends with one message: as JSON under this status, unless the stream has begun. */
  finish(status: number, message: Message, source: Source | undefined): void {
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
    // A write would count as activity on the socket of a client that has stalled.
    else if (this.#response.writableLength === 0) this.#response.write(": keepalive\n\n");
    this.#timer = setTimeout(() => this.#keepAlive(), KEEP_ALIVE_MS).unref();
  }

  #watchBacklog(): void {
    const response = this.#response;
    if (this.#isCongested || response.writableLength <= CONGESTED_BYTES) return;
    const relieve = (): void => {
      response.off("drain", relieve).off("close", relieve);
      if (this.isOpen) response.setTimeout(0);
      this.#isCongested = false;
      this.#options.onCongestion?.(false);
    };
    // With no listener for it, a timeout closes the socket.
    response.on("drain", relieve).on("close", relieve).setTimeout(STALL_MS);
    this.#isCongested = true;
    this.#options.onCongestion?.(true);
  }
}
