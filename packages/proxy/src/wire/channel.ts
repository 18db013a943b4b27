import type { Readable, Writable } from "node:stream";
import type { Message } from "@toolpipe/core/jsonrpc";
import type { Log } from "../log.js";
import { encode } from "./codec.js";
import type { Source } from "./source.js";

/** How much may wait for a slow reader before its messages' source is told to stop. */
const BACKLOG_BYTES = 2 ** 20;

/** Makes messages of the bytes that come in. */
export interface Reader {
  add(chunk: Buffer): void;
  end(): void;
}

export interface ChannelHandlers {
  onCongestion(congested: boolean): void;
  /** Nothing more will be read. */
  onEnd(): void;
  log: Log;
}

/** JSON-RPC over a pair of streams, a message to a line. */
export class Channel {
  readonly #input: Readable;
  readonly #output: Writable;
  readonly #write: Writable["write"];
  readonly #handlers: ChannelHandlers;
  #congested = false;

  constructor(input: Readable, output: Writable, reader: Reader, handlers: ChannelHandlers) {
    this.#input = input;
    this.#output = output;
    // The stream's own `write` may have been turned away, to keep others off it.
    this.#write = Object.getPrototypeOf(output).write.bind(output);
    this.#handlers = handlers;

    input.on("data", (chunk: Buffer) => reader.add(chunk));
    input.on("error", handlers.onEnd).on("end", () => {
      reader.end();
      handlers.onEnd();
    });
    for (const event of ["drain", "error", "close"]) output.on(event, () => this.#congest(false));
  }

  send(message: Message, source?: Source): void {
    if (!this.#output.writable) return;
    const hasRoom = this.#write(encode(message, source, this.#handlers.log));
    if (!hasRoom && this.#output.writableLength > BACKLOG_BYTES) this.#congest(true);
  }

  /** Makes one write of all that is sent in this turn of the event loop. */
  gather(): void {
    if (this.#output.writableCorked) return;
    this.#output.cork();
    setImmediate(() => this.#output.uncork());
  }

  /** Resolves when the reader has taken all that was sent. */
  flush(): Promise<unknown> {
    return new Promise((resolve) => this.#write("", resolve));
  }

  pause(paused: boolean): void {
    if (paused) this.#input.pause();
    else this.#input.resume();
  }

  #congest(congested: boolean): void {
    if (congested === this.#congested) return;
    this.#congested = congested;
    this.#handlers.onCongestion(congested);
  }
}
