import type { Writable } from "node:stream";
import { isRequest, type Message, ownId } from "@toolpipe/core/jsonrpc";

/**
 * How long a server may be silent before each step: testing whether it reads, pinging it, logging a warning
 * (after 25 s in all), and giving up (after 55 s). `ssh` and `docker run -i` read their input at once while
 * the server behind them is still starting, so giving up comes as late as possible before an SDK client's own
 * 60 s timeout. The warning is for hosts that give up after 30 s.
 */
const WAIT_MS = { beforeReadTest: 15_000, beforePing: 5000, beforeWarning: 5000, beforeGivingUp: 30_000 };
/**
 * How many spaces are written to test whether the server reads. It is more than a pipe holds on any system,
 * so the write completes only if the server reads. A JSON parser ignores the spaces.
 */
const PADDING_BYTES = 256 * 1024;
/** The methods that a server should answer at once. Silence after any other request proves nothing. */
const QUICK_METHODS = /^(?:initialize|server\/discover|ping|.*\/list)$/;
const HEADER = /content-length/i;

const LIKELY_CAUSE =
  "It may be waiting for Content-Length headers, as in the Language Server Protocol, where MCP has one message on each line";
const SILENCE_CAUSE = `reads its input, but has answered nothing. ${LIKELY_CAUSE}`;

export interface SilenceHandlers {
  /** Called when the server is probably stuck, so that a warning can be logged. */
  onSuspected(cause: string): void;
  onGivenUp(cause: string): void;
}

/**
 * Watches a new server process until its first message, to detect one that will never respond. A server that
 * expects `Content-Length` framing reads the handshake and then waits for ever. A server that is still
 * downloading or starting is silent too and must be waited for, but it has not read its input yet. So a
 * server is given up only if it reads its input, and responds to neither the handshake nor a ping.
 */
export class FirstMessageWatch {
  readonly #input: Writable;
  readonly #handlers: SilenceHandlers;
  #timer: NodeJS.Timeout | undefined;
  #isWaiting = false;
  #isOver = false;
  #pingId: number | undefined;
  #hasMentionedHeader = false;

  constructor(input: Writable, handlers: SilenceHandlers) {
    this.#input = input;
    this.#handlers = handlers;
  }

  /**
   * Call this for each message sent to the server. The first request starts the watch, if it is a quick one.
   */
  noteSent(message: Message): void {
    if (this.#isOver || this.#timer || !isRequest(message)) return;
    if (QUICK_METHODS.test(message.method)) this.#after(WAIT_MS.beforeReadTest, () => this.#testReading());
    else this.stop();
  }

  /**
   * Call this for output that is not a message. It restarts the timer, because a server that logs its
   * progress is still working.
   */
  noteOutput(output: Buffer | string): void {
    if (this.#isOver) return;
    this.#hasMentionedHeader ||= HEADER.test(output.toString());
    if (this.#isWaiting) this.#timer?.refresh();
  }

  /**
   * Call this for each message from the server, which ends the watch. Returns whether the message is the
   * response to this class's own ping, which must not be passed on.
   */
  consumes({ id, method }: Message): boolean {
    if (!this.#isOver) this.stop();
    this.#hasMentionedHeader = false;
    return this.#pingId !== undefined && id === this.#pingId && method === undefined;
  }

  /**
   * Adds the likely explanation to the cause of a process's end, if the process mentioned `Content-Length` in
   * its output and sent no message.
   */
  explain(cause: string): string {
    return this.#hasMentionedHeader ? `${cause}. ${LIKELY_CAUSE}` : cause;
  }

  stop(): void {
    this.#isOver = true;
    clearTimeout(this.#timer);
  }

  #testReading(): void {
    this.#input.write(" ".repeat(PADDING_BYTES), (error) => {
      if (!error) this.#after(WAIT_MS.beforePing, () => this.#ping());
    });
  }

  #ping(): void {
    this.#pingId = ownId();
    this.#input.write(`${JSON.stringify({ jsonrpc: "2.0", id: this.#pingId, method: "ping" })}\n`);
    this.#after(WAIT_MS.beforeWarning, () => {
      this.#handlers.onSuspected(SILENCE_CAUSE);
      this.#after(WAIT_MS.beforeGivingUp, () => this.#handlers.onGivenUp(SILENCE_CAUSE));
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
