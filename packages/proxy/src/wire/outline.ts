import { parseJson } from "@toolpipe/core/internal";
import type { Id } from "@toolpipe/core/jsonrpc";

const [QUOTE, BACKSLASH, COMMA, COLON] = [0x22, 0x5c, 0x2c, 0x3a];
const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] = [0x7b, 0x7d, 0x5b, 0x5d];
/** No key of a message is longer, and no id that is worth answering. */
const MAX_MEMBER_BYTES = 512;

/**
 * What can be told of a message without parsing or keeping it: its depth, and whose it is. It takes the bytes in
 * pieces, and leaps over strings, so a payload costs next to nothing.
 */
export class Outline {
  deepest = 0;
  /** Whether it has a number that a double may not hold. */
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

  /** `id` and `kind` cost time, and are needed only of a message that won't be parsed. */
  constructor({ readsMembers }: { readsMembers: boolean }) {
    this.#readsMembers = readsMembers;
  }

  /** Whether the message has yet to be closed. */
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
      if ((byte >= 0x30 && byte <= 0x39) || byte === 0x2e) {
        if (++this.#digits >= 16) this.hasLongNumber = true;
        continue;
      }
      if (this.#digits > 0 && (byte | 0x20) === 0x65) this.hasLongNumber = true;
      this.#digits = 0;
      if (byte === QUOTE) this.#inString = true;
      else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
        if (++this.#depth > this.deepest) this.deepest = this.#depth;
        if (this.#depth === 1) [start, this.#token] = [at + 1, ""];
      } else {
        const closes = byte === CLOSE_OBJECT || byte === CLOSE_ARRAY;
        if (this.#readsMembers && this.#depth === 1 && (closes || byte === COMMA || byte === COLON)) {
          this.#gather(bytes, start, at);
          this.#endToken(byte === COLON);
          start = at + 1;
        }
        if (closes) this.#depth--;
      }
    }
    if (this.#readsMembers) this.#gather(bytes, start, bytes.length);
    return this;
  }

  /** The index of the closing quote, or the end of these bytes if they don't have it. */
  #endOfString(bytes: Buffer, from: number): number {
    let at = from;
    while (at < bytes.length) {
      // A call of `indexOf` costs more than a short string does.
      for (const end = Math.min(at + 64, bytes.length); at < end; at++) {
        if (this.#escaped) this.#escaped = false;
        else if (bytes[at] === BACKSLASH) this.#escaped = true;
        else if (bytes[at] === QUOTE) {
          this.#inString = false;
          return at;
        }
      }
      if (this.#escaped) continue;
      const quote = bytes.indexOf(QUOTE, at);
      let next = quote < 0 ? bytes.length : quote;
      while (next > at && bytes[next - 1] === BACKSLASH) next--;
      at = next;
    }
    return at;
  }

  #gather(bytes: Buffer, start: number, end: number): void {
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
