import type { Readable, Writable } from "node:stream";
import type { Message } from "@toolpipe/core/jsonrpc";
import { decode, encode, tooLarge, type Unreadable, type WireOptions } from "./codec.js";
import { Lines } from "./lines.js";
import type { Source } from "./source.js";

/** How much may wait for a slow reader before its messages' source is told to stop. */
const BACKLOG_BYTES = 2 ** 20;

export interface ChannelHandlers {
  onMessage(source: Source): void;
  onUnreadable(unreadable: Unreadable, line?: Buffer): void;
  onCongestion(congested: boolean): void;
  /** Nothing more will be read. */
  onEnd(): void;
}

/** JSON-RPC over a pair of streams, a message to a line. */
export class Channel {
  readonly #input: Readable;
  readonly #output: Writable;
  readonly #write: Writable["write"];
  readonly #handlers: ChannelHandlers;
  readonly #log: WireOptions["log"];
  #congested = false;

  constructor(
    input: Readable,
    output: Writable,
    { maxMessageBytes, log }: WireOptions,
    handlers: ChannelHandlers,
  ) {
    this.#log = log;
    this.#input = input;
    this.#output = output;
    // The stream's own `write` may have been turned away, to keep others off it.
    this.#write = Object.getPrototypeOf(output).write.bind(output);
    this.#handlers = handlers;

    const lines = new Lines(maxMessageBytes, {
      onLine(line) {
        const decoded = decode(line, { isLine: true });
        if (Array.isArray(decoded)) for (const source of decoded) handlers.onMessage(source);
        else if (line.length > 64 || line.toString().trim()) handlers.onUnreadable(decoded, line);
      },
      onOversize: (outline) => handlers.onUnreadable(tooLarge(maxMessageBytes, outline)),
    });
    input.on("data", (chunk: Buffer) => lines.add(chunk));
    input.on("error", handlers.onEnd).on("end", () => {
      lines.end();
      handlers.onEnd();
    });
    for (const event of ["drain", "error", "close"]) output.on(event, () => this.#congest(false));
  }

  send(message: Message, source?: Source): void {
    if (!this.#output.writable) return;
    const hasRoom = this.#write(encode(message, source, this.#log));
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
