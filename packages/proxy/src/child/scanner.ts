const [NEWLINE, SPACE, QUOTE, BACKSLASH, COMMA, COLON] = [0x0a, 0x20, 0x22, 0x5c, 0x2c, 0x3a];
const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] = [0x7b, 0x7d, 0x5b, 0x5d];
/** Values of `#previous` after a key and after a value. After any other token, it is that token's byte. */
const [KEY, VALUE] = [-1, -2];
/** Marks an array on the stack of open containers. An object is represented there by its start index. */
const ARRAY = -1;
const EMPTY = Buffer.alloc(0);

/** Bytes that are not part of a message, up to the end of a line or the start of the next message. */
export interface SkippedBytes {
  bytes: Buffer;
  /** Whether the bytes contain JSON that started but turned out invalid or incomplete. */
  isBroken: boolean;
  /** Whether the scanner gave up on the bytes because they exceeded the size limit. */
  isOversize: boolean;
}

export interface ScanHandlers<Found> {
  /**
   * Decodes a complete object. Returns the value for `onFound` if it is a message, `"broken"` if it is not
   * valid JSON after all, and otherwise `undefined`. `before` is the byte in front of the object, or a line
   * break at the start of the stream.
   */
  read(object: Buffer, before: number): Found | "broken" | undefined;
  onFound(found: Found): void;
  onSkipped(skipped: SkippedBytes): void;
}

/**
 * Finds JSON objects in a stream of other bytes, across lines and chunks. It is used on a server's stdout,
 * where logs may surround messages. It follows JSON's grammar, so it detects a broken object at the first
 * wrong byte and continues from there. No byte is read more than a few times.
 */
export class JsonObjectScanner<Found> {
  readonly #maxBytes: number;
  readonly #handlers: ScanHandlers<Found>;
  #bytes = EMPTY;
  #length = 0;
  /** The index of the first byte that has not been passed to a handler. */
  #from = 0;
  /** The index of the next byte to read. */
  #at = 0;
  /** The last byte that was dropped from the front of the buffer. */
  #byteBefore = NEWLINE;
  /** The stack of open objects and arrays. */
  #open: number[] = [];
  #previous = VALUE;
  #inString = false;
  #inWord = false;
  /** The latest object that closed inside an open one, as long as no other token has followed it. */
  #inner: [start: number, end: number] | undefined;
  /** The greatest depth at which JSON has broken off since `#from`, or 0 if none has. */
  #brokenDepth = 0;

  constructor(maxBytes: number, handlers: ScanHandlers<Found>) {
    this.#maxBytes = maxBytes;
    this.#handlers = handlers;
  }

  /** Whether nothing is buffered, and the next byte starts a line. */
  get isIdle(): boolean {
    return this.#length === 0 && this.#byteBefore === NEWLINE;
  }

  get holdsBytes(): boolean {
    return this.#length > this.#from;
  }

  /**
   * The state of an object that is still open: the input stopped within a line, or after a line break, or
   * after a line break in an object that is pretty-printed.
   */
  get unfinished(): "mid-line" | "after a line" | "indented" | undefined {
    const [start] = this.#open;
    if (start === undefined) return undefined;
    if (this.#bytes[this.#length - 1] !== NEWLINE) return "mid-line";
    return /^\{\r?\n/.test(this.#bytes.toString("latin1", start, start + 3)) ? "indented" : "after a line";
  }

  add(piece: Buffer): void {
    this.#append(piece);
    while (this.#at < this.#length) {
      if (this.#open.length === 0) this.#readNoise();
      else if (this.#inString) this.#readString();
      else this.#readToken(this.#bytes[this.#at] as number);
    }
    if (this.#length - (this.#open[0] ?? this.#from) > this.#maxBytes) this.giveUp({ isOversize: true });
    this.#dropEmitted();
  }

  /** Stops waiting for an open object to close, and passes everything that is buffered to the handlers. */
  giveUp({ isOversize = false } = {}): void {
    if (this.#open.length > 0) this.#abandonObject();
    this.#emitSkipped(this.#length, isOversize);
    this.#at = this.#length;
    this.#dropEmitted();
  }

  #readNoise(): void {
    const bytes = this.#bytes;
    let at = this.#at;
    while (at < this.#length && bytes[at] !== OPEN_OBJECT && bytes[at] !== NEWLINE) at++;
    this.#at = Math.min(at + 1, this.#length);
    if (at === this.#length) return;
    if (bytes[at] === NEWLINE) this.#emitSkipped(at + 1);
    else {
      this.#open.push(at);
      this.#previous = OPEN_OBJECT;
    }
  }

  #readString(): void {
    const unread = this.#bytes.subarray(this.#at, this.#length).indexOf(QUOTE);
    const quote = this.#at + unread;
    this.#at = unread < 0 ? this.#length : quote + 1;
    if (unread < 0) return;
    let before = quote - 1;
    while (this.#bytes[before] === BACKSLASH) before--;
    // After an odd number of backslashes, the quote is escaped and the string continues.
    this.#inString = (quote - before) % 2 === 0;
  }

  #readToken(byte: number): void {
    const wasInWord = this.#inWord;
    this.#inWord = false;
    if (!isWhitespace(byte) && !this.#acceptByte(byte, wasInWord)) return void this.#resumeAfterBreak();
    this.#at++;
    if (byte !== CLOSE_OBJECT && !isWhitespace(byte)) this.#inner = undefined;
  }

  /**
   * Advances the grammar by one byte, and returns `false` if JSON can't have that byte here. Any bare word is
   * accepted as a value, since it may be `NaN`.
   */
  #acceptByte(byte: number, wasInWord: boolean): boolean {
    const previous = this.#previous;
    const container = this.#open.at(-1) as number;
    const inArray = container === ARRAY;
    const wantsValue = inArray ? previous !== VALUE : previous === COLON;
    this.#previous = byte;
    switch (byte) {
      case QUOTE:
        this.#previous = wantsValue ? VALUE : KEY;
        this.#inString = wantsValue || previous === OPEN_OBJECT || previous === COMMA;
        return this.#inString;
      case COLON:
        return previous === KEY;
      case COMMA:
        return previous === VALUE;
      case OPEN_OBJECT:
      case OPEN_ARRAY:
        return wantsValue && this.#open.push(byte === OPEN_ARRAY ? ARRAY : this.#at) > 0;
      case CLOSE_OBJECT:
      case CLOSE_ARRAY:
        if (inArray !== (byte === CLOSE_ARRAY) || ![VALUE, OPEN_OBJECT, OPEN_ARRAY].includes(previous))
          return false;
        this.#close(container);
        return true;
      default:
        this.#previous = VALUE;
        this.#inWord = wantsValue || wasInWord;
        return this.#inWord;
    }
  }

  #close(start: number): void {
    this.#open.pop();
    this.#previous = VALUE;
    const end = this.#at + 1;
    const isOutermost = this.#open.length === 0;
    this.#inner = isOutermost || start === ARRAY ? undefined : [start, end];
    if (isOutermost && !this.#isInsideBrokenObject(start, end)) this.#offer(start, end);
  }

  /**
   * Whether an object appears to be a member of an object that broke off. It may then be data that only looks
   * like a message.
   */
  #isInsideBrokenObject(start: number, end: number): boolean {
    if (this.#brokenDepth < 2 || end === this.#length) return false;
    const [before, after] = [this.#bytes[this.#lastNonWhitespace(start)], this.#bytes[end]] as [
      number,
      number,
    ];
    return [COLON, COMMA, OPEN_ARRAY].includes(before) && [COMMA, CLOSE_OBJECT, CLOSE_ARRAY].includes(after);
  }

  /**
   * Continues after a syntax error. An unclosed string ends at the first quote of the next object, so in that
   * case the scanner goes back to that object's `{`.
   */
  #resumeAfterBreak(): void {
    const brace = this.#bytes[this.#at - 1] === QUOTE ? this.#lastNonWhitespace(this.#at - 1) : -1;
    if (brace > (this.#open[0] as number) && this.#bytes[brace] === OPEN_OBJECT) this.#at = brace;
    this.#abandonObject();
    if (this.#bytes[this.#at - 1] === NEWLINE) this.#emitSkipped(this.#at);
  }

  /**
   * Abandons the open object. If it broke off where a value was due, the next object in the stream was read
   * as that value, so that inner object is offered as a possible message.
   */
  #abandonObject(): void {
    const inner = this.#inner;
    this.#brokenDepth = Math.max(this.#brokenDepth, this.#open.length);
    [this.#open, this.#inner, this.#inString, this.#inWord] = [[], undefined, false, false];
    if (inner) this.#offer(...inner);
  }

  /**
   * Lets `read` decide whether an object is a message. If so, emits the bytes before it, then the message.
   */
  #offer(start: number, end: number): void {
    const before = start > 0 ? (this.#bytes[start - 1] as number) : this.#byteBefore;
    const found = this.#handlers.read(this.#bytes.subarray(start, end), before);
    if (found === "broken") this.#brokenDepth ||= 1;
    if (found === undefined || found === "broken") return;
    this.#emitSkipped(start);
    this.#from = end;
    this.#handlers.onFound(found);
  }

  #emitSkipped(end: number, isOversize = false): void {
    const skipped = {
      bytes: this.#bytes.subarray(this.#from, end),
      isBroken: this.#brokenDepth > 0,
      isOversize,
    };
    [this.#from, this.#brokenDepth] = [end, 0];
    if (skipped.bytes.length > 0) this.#handlers.onSkipped(skipped);
  }

  #lastNonWhitespace(end: number): number {
    let at = end - 1;
    while (at >= 0 && isWhitespace(this.#bytes[at] as number)) at--;
    return at;
  }

  #append(piece: Buffer): void {
    const length = this.#length + piece.length;
    if (length > this.#bytes.length) {
      const grown = Buffer.allocUnsafe(Math.max(length, 2 * this.#bytes.length));
      this.#bytes.copy(grown, 0, 0, this.#length);
      this.#bytes = grown;
    }
    piece.copy(this.#bytes, this.#length);
    this.#length = length;
  }

  /**
   * Frees the bytes that were already emitted, once they are at least half of the buffer. The remainder moves
   * to a new buffer, because handlers may still hold views of the old one.
   */
  #dropEmitted(): void {
    const count = this.#from;
    if (count === 0 || count < this.#length / 2) return;
    this.#byteBefore = this.#bytes[count - 1] as number;
    this.#bytes = Buffer.from(this.#bytes.subarray(count, this.#length));
    [this.#length, this.#at, this.#from] = [this.#length - count, this.#at - count, 0];
    this.#open = this.#open.map((start) => (start === ARRAY ? start : start - count));
    this.#inner &&= [this.#inner[0] - count, this.#inner[1] - count];
  }
}

function isWhitespace(byte: number): boolean {
  return byte === SPACE || byte === NEWLINE || byte === 0x0d || byte === 0x09;
}
