import type { Message } from "@toolpipe/core/jsonrpc";
import type { ChunkConsumer } from "../wire/channel.js";
import { type DecodedMessages, decode, NOT_A_MESSAGE, tooLarge } from "../wire/codec.js";
import { LineSplitter } from "../wire/lines.js";
import { NonMessageOutput } from "./non-message-output.js";
import { type MessageHandlers, QuotedMessageFilter } from "./quotes.js";
import { JsonObjectScanner } from "./scanner.js";

/** How long to wait for more output before continuing without it. */
const WAIT_MS = {
  /** For the end of a line, before the partial line is scanned for messages. */
  line: 20,
  /** For the rest of a JSON object that is still open at the end of a line. */
  rest: 200,
  /** For the rest of a pretty-printed object, which is expected to span many lines. */
  indented: 2000,
};
/**
 * A chunk of at least this size suggests that a long message is arriving, and restarts the timer. Smaller
 * chunks may come from a spinner that never stops.
 */
const STEADY_BYTES = 1024;
const [NEWLINE, OPEN_OBJECT] = [0x0a, 0x7b];
/** The characters that typically precede a message when a log line quotes it, as in `Sending: {…}`. */
const BEFORE_QUOTE = Buffer.from(" \t:=>");
const JSONRPC = '"jsonrpc"';

export interface OutputHandlers extends MessageHandlers {
  /** Receives a line of output that is not a message, made safe to log. */
  onNoise(line: string): void;
}

interface FoundMessages {
  decoded: DecodedMessages;
  /** Whether the messages may be a log's copy, judging by the character before them. */
  isQuoted: boolean;
}

/**
 * Extracts the messages from a server's stdout. A line that is exactly one message is passed on directly. All
 * other output is scanned, because servers also write logs, spinners and `Content-Length` headers there, and
 * send messages that are indented, share a line or have no line break.
 */
export class OutputReader implements ChunkConsumer {
  readonly #lines: LineSplitter;
  readonly #scanner: JsonObjectScanner<FoundMessages>;
  readonly #nonMessages: NonMessageOutput;
  readonly #quotes: QuotedMessageFilter;
  #wait: { ms: number; timer: NodeJS.Timeout } | undefined;
  #chunkCount = 0;
  #isPaused = false;

  constructor(maxBytes: number, handlers: OutputHandlers) {
    this.#quotes = new QuotedMessageFilter(handlers);
    this.#nonMessages = new NonMessageOutput(maxBytes, {
      onNoise: handlers.onNoise,
      onUnreadable: (unreadable, options) => this.#quotes.addUnreadable(unreadable, options),
    });
    this.#scanner = new JsonObjectScanner<FoundMessages>(maxBytes, {
      read: (object, before) => this.#read(object, before),
      onFound: ({ decoded, isQuoted }) => this.#deliver(decoded, { isQuoted }),
      onSkipped: (rest) => this.#nonMessages.add(rest),
    });
    this.#lines = new LineSplitter(maxBytes, {
      onLine: (line) => {
        const decoded =
          this.#scanner.isIdle && mayBeJson(line)
            ? decode(line, { keepsRawLine: true, fixesFaults: true })
            : NOT_A_MESSAGE;
        if (needsScan(decoded)) this.#scanner.add(line);
        else this.#deliver(decoded, { isQuoted: false });
      },
      onOversize: (outline) => this.#deliver(tooLarge(maxBytes, outline), { isQuoted: false }),
    });
  }

  /**
   * Call this for each message sent to the server, so that an echo of it in the server's log is recognised.
   */
  noteSent(message: Message): void {
    this.#quotes.noteSent(message);
  }

  add(chunk: Buffer): void {
    this.#chunkCount++;
    this.#lines.add(chunk);
    if (!this.#scanner.isIdle) this.#scanPartialLine();
    this.#updateTimer({ restarts: chunk.length >= STEADY_BYTES });
  }

  /**
   * Suspends the timeouts while stdout is not being read, since silence then says nothing about the server.
   */
  pause(paused: boolean): void {
    this.#isPaused = paused;
    this.#updateTimer({ restarts: true });
  }

  end(): void {
    this.#lines.end();
    this.#scanner.giveUp();
    this.#nonMessages.end();
    this.#quotes.release();
    this.pause(true);
  }

  /**
   * Decodes an object that the scanner has found. `before` is the byte in front of it. An object with no
   * `"jsonrpc"` counts only at the start of a line, and not in the middle of a broken message.
   */
  #read(object: Buffer, before: number): FoundMessages | "broken" | undefined {
    if (!object.includes(JSONRPC) && (before !== NEWLINE || !this.#nonMessages.isIdle)) return undefined;
    // A proper line also gets here if it arrived slowly. That is not a framing fault.
    const isLine = before === NEWLINE && !object.includes(NEWLINE);
    const decoded = decode(isLine ? Buffer.concat([object, Buffer.of(NEWLINE)]) : object, {
      keepsRawLine: isLine,
      fixesFaults: true,
    });
    if (needsScan(decoded)) return decoded === NOT_A_MESSAGE ? undefined : "broken";
    const isQuoted = BEFORE_QUOTE.includes(before);
    if (!Array.isArray(decoded)) return { decoded, isQuoted };
    if (decoded.some(({ message }) => this.#quotes.isEcho(message))) return undefined;
    if (!isLine) for (const source of decoded) source.faults = [...(source.faults ?? []), "framing"];
    return { decoded, isQuoted };
  }

  #deliver(decoded: DecodedMessages, { isQuoted }: { isQuoted: boolean }): void {
    this.#nonMessages.end();
    if (!Array.isArray(decoded)) this.#quotes.addUnreadable(decoded, { isQuoted });
    else if (isQuoted) for (const source of decoded) this.#quotes.addPossibleQuote(source);
    else for (const source of decoded) this.#quotes.addMessage(source);
  }

  #scanPartialLine(): void {
    for (const piece of this.#lines.takePartialLine()) this.#scanner.add(piece);
  }

  /**
   * Returns how long to wait for more output before continuing without it, or `undefined` for no timeout.
   * There is none in the middle of an object's line.
   */
  #waitMs(): number | undefined {
    if (this.#isPaused) return undefined;
    if (this.#lines.hasPartialLine) return WAIT_MS.line;
    const { unfinished, holdsBytes } = this.#scanner;
    if (unfinished === "mid-line" || (!holdsBytes && !this.#nonMessages.isWaiting)) return undefined;
    return unfinished === "indented" ? WAIT_MS.indented : WAIT_MS.rest;
  }

  /**
   * Sets the timer to the wait that applies now. A timer that is already running for that wait is restarted
   * only with `restarts`, or within a pretty-printed object.
   */
  #updateTimer({ restarts }: { restarts: boolean }): void {
    const ms = this.#waitMs();
    if (ms === this.#wait?.ms) {
      if (restarts || ms === WAIT_MS.indented) this.#wait?.timer.refresh();
      return;
    }
    clearTimeout(this.#wait?.timer);
    this.#wait = ms === undefined ? ms : { ms, timer: setTimeout(() => this.#onSilence(), ms).unref() };
  }

  /**
   * Handles a timeout. It may have expired only because this process was busy, so any output that has arrived
   * meanwhile is read first.
   */
  #onSilence(): void {
    const chunkCount = this.#chunkCount;
    this.#wait = undefined;
    setImmediate(() => {
      if (chunkCount !== this.#chunkCount || this.#waitMs() === undefined) return;
      if (this.#lines.hasPartialLine) this.#scanPartialLine();
      else {
        this.#scanner.giveUp();
        this.#nonMessages.stopWaiting();
      }
      this.#updateTimer({ restarts: true });
    });
  }
}

/**
 * Whether a line starts like a message or a batch. This saves a failed parse for log lines, including those
 * such as `[info] …`.
 */
function mayBeJson(line: Buffer): boolean {
  return line[0] === OPEN_OBJECT || /^\s*(?:\{|\[\s*(?:\{|$))/.test(line.toString("utf8", 0, 64));
}

/** Whether a line failed to decode as a whole, and so may still contain a message or be the start of one. */
function needsScan(decoded: DecodedMessages): boolean {
  return decoded === NOT_A_MESSAGE || (!Array.isArray(decoded) && decoded.isMalformed === true);
}
