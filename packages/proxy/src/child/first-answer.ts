import type { Writable } from "node:stream";
import { isRequest, type Message, ownId } from "@toolpipe/core/jsonrpc";

/**
 * How long a server may be silent before each step: the test whether it reads, the ping, a line in the log, and giving up.
 * `ssh` and `docker run -i` read at once for a server that is still starting, so the last step comes as late as it can
 * before an SDK client's own 60 s. The log is for hosts that leave after 30 s.
 */
const WAIT_MS = { start: 15_000, reading: 5000, pinged: 5000, logged: 30_000 };
/** More than a pipe holds on any system, so that the write ends only when the server reads. To a JSON parser it is white space. */
const PADDING_BYTES = 256 * 1024;
/** The requests that a server answers with no work. */
const QUICK = /^(?:initialize|server\/discover|ping|.*\/list)$/;
const HEADER = /content-length/i;

const LIKELY_CAUSE =
  "It may be waiting for Content-Length headers, as in the Language Server Protocol, where MCP has one message on each line";
const MUTE = `reads its input, but has answered nothing. ${LIKELY_CAUSE}`;

export interface MuteHandlers {
  onSuspected(cause: string): void;
  onGivenUp(cause: string): void;
}

/**
 * Watches a process until its first message. A server that frames its messages with headers reads the handshake and then
 * waits for ever. One that is still downloading or starting is silent too, and must be waited for, but that one has
 * not read its input yet. So a server is given up only if it reads, and answers neither the handshake nor a ping.
 */
export class FirstAnswer {
  readonly #input: Writable;
  readonly #handlers: MuteHandlers;
  #timer: NodeJS.Timeout | undefined;
  #isWaiting = false;
  #isOver = false;
  #pingId: number | undefined;
  #hasNamedHeader = false;

  constructor(input: Writable, handlers: MuteHandlers) {
    this.#input = input;
    this.#handlers = handlers;
  }

  noteSent(message: Message): void {
    if (this.#isOver || this.#timer || !isRequest(message)) return;
    if (QUICK.test(message.method)) this.#after(WAIT_MS.start, () => this.#testReading());
    else this.stop();
  }

  /** For what the process writes that is no message. A server that logs its progress is still at work. */
  noteOutput(output: Buffer | string): void {
    if (this.#isOver) return;
    this.#hasNamedHeader ||= HEADER.test(output.toString());
    if (this.#isWaiting) this.#timer?.refresh();
  }

  /** Takes each message of the server's, and says whether it is the answer to the ping, which is for nobody else. */
  takes({ id, method }: Message): boolean {
    if (!this.#isOver) this.stop();
    this.#hasNamedHeader = false;
    return this.#pingId !== undefined && id === this.#pingId && method === undefined;
  }

  /** Why the process has ended, with the likely cause if it has complained of that header and sent no message. */
  explain(cause: string): string {
    return this.#hasNamedHeader ? `${cause}. ${LIKELY_CAUSE}` : cause;
  }

  stop(): void {
    this.#isOver = true;
    clearTimeout(this.#timer);
  }

  #testReading(): void {
    this.#input.write(" ".repeat(PADDING_BYTES), (error) => {
      if (!error) this.#after(WAIT_MS.reading, () => this.#ping());
    });
  }

  #ping(): void {
    this.#pingId = ownId();
    this.#input.write(`${JSON.stringify({ jsonrpc: "2.0", id: this.#pingId, method: "ping" })}\n`);
    this.#after(WAIT_MS.pinged, () => {
      this.#handlers.onSuspected(MUTE);
      this.#after(WAIT_MS.logged, () => this.#handlers.onGivenUp(MUTE));
    });
  }

  #after(ms: number, step: () => void): void {
    if (this.#isOver) return;
    this.#isWaiting = true;
    this.#timer = setTimeout(() => {
      this.#isWaiting = false;
      step();
    }, ms).unref();
  }
}
