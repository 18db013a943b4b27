import type { Message } from "@toolpipe/core/jsonrpc";
import type { Reader } from "../wire/channel.js";
import { type Decoded, decode, STRAY, tooLarge } from "../wire/codec.js";
import { Lines } from "../wire/lines.js";
import { Leftovers } from "./leftovers.js";
import { type MessageHandlers, Quotes } from "./quotes.js";
import { Scanner } from "./scanner.js";

const WAIT_MS = {
  /** For the end of a line, before what there is of it is searched. */
  line: 20,
  /** For the rest of an object whose line has ended. */
  rest: 200,
  /** The same for one that is laid out on many lines. */
  indented: 2000,
};
/** A piece of this size shows that a long message is on its way. Smaller ones may be a spinner's, and never stop. */
const STEADY_BYTES = 1024;
const [NEWLINE, OPEN_OBJECT] = [0x0a, 0x7b];
/** What a log has before the message that it quotes. */
const BEFORE_QUOTE = Buffer.from(" \t:=>");
const JSONRPC = '"jsonrpc"';

export interface OutputHandlers extends MessageHandlers {
  /** A line that is no message, and is safe to log. */
  onNoise(line: string): void;
}

interface Found {
  decoded: Decoded;
  isQuoted: boolean;
}

/** Reads a server's stdout. A line that is a message goes straight on, and in all else messages are searched for. */
export class OutputReader implements Reader {
  readonly #lines: Lines;
  readonly #scanner: Scanner<Found>;
  readonly #leftovers: Leftovers;
  readonly #quotes: Quotes;
  #wait: { ms: number; timer: NodeJS.Timeout } | undefined;
  #pieces = 0;
  #isPaused = false;

  constructor(maxBytes: number, handlers: OutputHandlers) {
    this.#quotes = new Quotes(handlers);
    this.#leftovers = new Leftovers(maxBytes, {
      onNoise: handlers.onNoise,
      onUnreadable: (unreadable, options) => this.#quotes.refuse(unreadable, options),
    });
    this.#scanner = new Scanner<Found>(maxBytes, {
      read: (object, before) => this.#read(object, before),
      onFound: ({ decoded, isQuoted }) => this.#deliver(decoded, isQuoted),
      onRest: (rest) => this.#leftovers.add(rest),
    });
    this.#lines = new Lines(maxBytes, {
      onLine: (line) => {
        const decoded =
          this.#scanner.isIdle && mayBeJson(line) ? decode(line, { isLine: true, mends: true }) : STRAY;
        if (isNoMessage(decoded)) this.#scanner.add(line);
        else this.#deliver(decoded, false);
      },
      onOversize: (outline) => this.#deliver(tooLarge(maxBytes, outline), false),
    });
  }

  noteSent(message: Message): void {
    this.#quotes.noteSent(message);
  }

  add(chunk: Buffer): void {
    this.#pieces++;
    this.#lines.add(chunk);
    if (!this.#scanner.isIdle) this.#searchUnendedLine();
    this.#watch(chunk.length >= STEADY_BYTES);
  }

  /** While nothing is read, silence says nothing about the server. */
  pause(paused: boolean): void {
    this.#isPaused = paused;
    this.#watch(true);
  }

  end(): void {
    this.#lines.end();
    this.#scanner.giveUp();
    this.#leftovers.end();
    this.#quotes.release();
    this.pause(true);
  }

  #read(object: Buffer, before: number): Found | "broken" | undefined {
    if (!object.includes(JSONRPC) && (before !== NEWLINE || !this.#leftovers.isIdle)) return undefined;
    // A line that was slow to come is no fault.
    const isLine = before === NEWLINE && !object.includes(NEWLINE);
    const decoded = decode(isLine ? Buffer.concat([object, Buffer.of(NEWLINE)]) : object, {
      isLine,
      mends: true,
    });
    if (isNoMessage(decoded)) return decoded === STRAY ? undefined : "broken";
    const isQuoted = BEFORE_QUOTE.includes(before);
    if (!Array.isArray(decoded)) return { decoded, isQuoted };
    if (decoded.some(({ message }) => this.#quotes.isEcho(message))) return undefined;
    if (!isLine) for (const source of decoded) source.faults = [...(source.faults ?? []), "framing"];
    return { decoded, isQuoted };
  }

  #deliver(decoded: Decoded, isQuoted: boolean): void {
    this.#leftovers.end();
    if (!Array.isArray(decoded)) this.#quotes.refuse(decoded, { isQuoted });
    else if (isQuoted) for (const source of decoded) this.#quotes.doubt(source);
    else for (const source of decoded) this.#quotes.pass(source);
  }

  #searchUnendedLine(): void {
    for (const piece of this.#lines.takeUnended()) this.#scanner.add(piece);
  }

  /** How long to wait for more, before going on without it. Within an object's line, that is for ever. */
  #patience(): number | undefined {
    if (this.#isPaused) return undefined;
    if (this.#lines.hasUnended) return WAIT_MS.line;
    const { unfinished, holdsBytes } = this.#scanner;
    if (unfinished === "mid-line" || (!holdsBytes && !this.#leftovers.isWaiting)) return undefined;
    return unfinished === "indented" ? WAIT_MS.indented : WAIT_MS.rest;
  }

  #watch(isSteady: boolean): void {
    const ms = this.#patience();
    if (ms === this.#wait?.ms) {
      if (isSteady || ms === WAIT_MS.indented) this.#wait?.timer.refresh();
      return;
    }
    clearTimeout(this.#wait?.timer);
    this.#wait = ms === undefined ? ms : { ms, timer: setTimeout(() => this.#onSilence(), ms).unref() };
  }

  /** The silence may have been this process's own, so what has come meanwhile is read first. */
  #onSilence(): void {
    const pieces = this.#pieces;
    this.#wait = undefined;
    setImmediate(() => {
      if (pieces !== this.#pieces || this.#patience() === undefined) return;
      if (this.#lines.hasUnended) this.#searchUnendedLine();
      else {
        this.#scanner.giveUp();
        this.#leftovers.stopWaiting();
      }
      this.#watch(true);
    });
  }
}

/** Whether a line starts as a message or a batch does. That spares a log, `[info] …` too, a failed parse. */
function mayBeJson(line: Buffer): boolean {
  return line[0] === OPEN_OBJECT || /^\s*(?:\{|\[\s*(?:\{|$))/.test(line.toString("utf8", 0, 64));
}

/** What isn't JSON as a whole may have a message in it, or be the start of one. */
function isNoMessage(decoded: Decoded): boolean {
  return decoded === STRAY || (!Array.isArray(decoded) && decoded.isMalformed === true);
}
