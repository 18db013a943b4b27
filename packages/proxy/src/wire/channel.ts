import type { Readable, Writable } from "node:stream";
import type { Message } from "@toolpipe/core/jsonrpc";
import type { Log } from "../log.js";
import { encode } from "./codec.js";
import type { MessageSource } from "./source.js";

/** How much output may be buffered for a slow reader before the channel reports congestion. */
const BACKLOG_BYTES = 2 ** 20;

/** Receives the bytes of the input stream, and parses messages from them. */
export interface ChunkConsumer {
  add(chunk: Buffer): void;
  end(): void;
}

export interface ChannelHandlers {
  /** Called when too much output is unread, so that the sender should stop, and again when that is over. */
  onCongestion(congested: boolean): void;
  /** Called when the input has ended or failed. */
  onEnd(): void;
  log: Log;
}

/**
 * JSON-RPC over a pair of streams, with one message on each line. It is used both towards a host on stdio and
 * towards a child process.
 * https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#stdio
 */
export class Channel {
  readonly #input: Readable;
  readonly #output: Writable;
  readonly #write: Writable["write"];
  readonly #handlers: ChannelHandlers;
  #congested = false;

  constructor(input: Readable, output: Writable, reader: ChunkConsumer, handlers: ChannelHandlers) {
    this.#input = input;
    this.#output = output;
    // Use the prototype's `write`, because the stream's own may have been redirected to keep stray output off
    // stdout.
    this.#write = Object.getPrototypeOf(output).write.bind(output);
    this.#handlers = handlers;

    input.on("data", (chunk: Buffer) => reader.add(chunk));
    input.on("error", handlers.onEnd).on("end", () => {
      reader.end();
      handlers.onEnd();
    });
    for (const event of ["drain", "error", "close"]) output.on(event, () => this.#setCongested(false));
  }

  send(message: Message, source?: MessageSource): void {
    if (!this.#output.writable) return;
    const hasRoom = this.#write(encode(message, source, this.#handlers.log));
    if (!hasRoom && this.#output.writableLength > BACKLOG_BYTES) this.#setCongested(true);
  }

  /** Combines everything that is sent in this turn of the event loop into one write. */
  batchWrites(): void {
    if (this.#output.writableCorked) return;
    this.#output.cork();
    setImmediate(() => this.#output.uncork());
  }

  /** Resolves when everything that was sent has been written out. */
  flush(): Promise<unknown> {
    return new Promise((resolve) => this.#write("", resolve));
  }

  /** Stops or resumes reading the input. */
  pause(paused: boolean): void {
    if (paused) this.#input.pause();
    else this.#input.resume();
  }

  #setCongested(congested: boolean): void {
    if (congested === this.#congested) return;
    this.#congested = congested;
    this.#handlers.onCongestion(congested);
  }
}
