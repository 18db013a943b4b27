import { parseJson } from "@toolpipe/core/internal";
import type { Id } from "@toolpipe/core/jsonrpc";

const [QUOTE, BACKSLASH, COMMA, COLON] = [0x22, 0x5c, 0x2c, 0x3a];
const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] = [0x7b, 0x7d, 0x5b, 0x5d];
/** How much of a top-level key or value is kept. No JSON-RPC key is longer, and no reasonable id. */
const MAX_MEMBER_BYTES = 512;

/**
 * Scans a message's JSON without parsing or keeping it, to find its nesting depth, id and kind. That lets the
 * proxy fail the right request when a message is too large or is invalid. It accepts the bytes in chunks and
 * skips over strings, so a large base64 payload costs almost nothing.
 */
export class MessageOutline {
  /** The greatest nesting depth so far. */
  deepest = 0;
  /** Whether the JSON has a number that a double may not hold: one with 16 or more digits, or an exponent. */
  hasLongNumber = false;
  id: Id | undefined;
  kind: "request" | "response" | undefined;

  readonly #readsMembers: boolean;
  #depth = 0;
  #inString = false;
  #escaped = false;
  #digits = 0;
  #key: unknown;
  /** The start of the top-level key or value that is being read. */
  #token = "";

  /**
   * `readsMembers` turns on the search for `id` and `kind`. It costs time, and is needed only for a message
   * that won't be parsed.
   */
  constructor({ readsMembers }: { readsMembers: boolean }) {
    this.#readsMembers = readsMembers;
  }

  /** Whether the message's closing bracket has yet to come. */
  get isOpen(): boolean {
    return this.#depth > 0;
  }

  add(bytes: Buffer): this {
    let start = 0;
    for (let at = 0; at < bytes.length; at++) {
      if (this.#inString) {
        at = this.#endOfString(bytes, at);
        continue;
      }
      const byte = bytes[at] as number;
      // A digit or a decimal point.
      if ((byte >= 0x30 && byte <= 0x39) || byte === 0x2e) {
        if (++this.#digits >= 16) this.hasLongNumber = true;
        continue;
      }
      // An `e` or `E` after a digit is an exponent.
      if (this.#digits > 0 && (byte | 0x20) === 0x65) this.hasLongNumber = true;
      this.#digits = 0;
      if (byte === QUOTE) this.#inString = true;
      else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
        if (++this.#depth > this.deepest) this.deepest = this.#depth;
        if (this.#depth === 1) [start, this.#token] = [at + 1, ""];
      } else {
        const closes = byte === CLOSE_OBJECT || byte === CLOSE_ARRAY;
        if (this.#readsMembers && this.#depth === 1 && (closes || byte === COMMA || byte === COLON)) {
          this.#appendToToken(bytes, start, at);
          this.#endToken(byte === COLON);
          start = at + 1;
        }
        if (closes) this.#depth--;
      }
    }
    if (this.#readsMembers) this.#appendToToken(bytes, start, bytes.length);
    return this;
  }

  /** Returns the index of the string's closing quote, or the end of these bytes if the string continues. */
  #endOfString(bytes: Buffer, from: number): number {
    let at = from;
    while (at < bytes.length) {
      // The first bytes are checked in a loop, because for a short string that is faster than `indexOf`.
      for (const end = Math.min(at + 64, bytes.length); at < end; at++) {
        if (this.#escaped) this.#escaped = false;
        else if (bytes[at] === BACKSLASH) this.#escaped = true;
        else if (bytes[at] === QUOTE) {
          this.#inString = false;
          return at;
        }
      }
      if (this.#escaped) continue;
      // Jump to the next quote, but stop at any backslashes before it, which the loop above has to read.
      const quote = bytes.indexOf(QUOTE, at);
      let next = quote < 0 ? bytes.length : quote;
      while (next > at && bytes[next - 1] === BACKSLASH) next--;
      at = next;
    }
    return at;
  }

  #appendToToken(bytes: Buffer, start: number, end: number): void {
    if (this.#token.length > MAX_MEMBER_BYTES) return;
    this.#token += bytes.toString("utf8", start, Math.min(end, start + MAX_MEMBER_BYTES + 1));
  }

  #endToken(isKey: boolean): void {
    const value = isKey || this.#key === "id" ? parseJson(this.#token) : undefined;
    this.#token = "";
    if (isKey) {
      this.#key = value;
      if (value === "method") this.kind = "request";
      else if (value === "result" || value === "error") this.kind = "response";
    } else if (typeof value === "string" || typeof value === "number") this.id = value;
  }
}
