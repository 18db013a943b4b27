const [NEWLINE, SPACE, QUOTE, BACKSLASH, COMMA, COLON] = [0x0a, 0x20, 0x22, 0x5c, 0x2c, 0x3a];
const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] = [0x7b, 0x7d, 0x5b, 0x5d];
/** Stands for the previous token after a key, and after a value. Other tokens stand for themselves. */
const [KEY, VALUE] = [-1, -2];
/** On the stack of open containers, where an object has the index of its start. */
const ARRAY = -1;
const EMPTY = Buffer.alloc(0);

/** Bytes that are no message, up to the end of a line or the next message. */
export interface Rest {
  bytes: Buffer;
  /** Whether JSON began in it that broke off. */
  isBroken: boolean;
  /** Whether it was given up for its size. */
  isOversize: boolean;
}

export interface ScanHandlers<Found> {
  /**
   * What an object is, if it is a message, or `"broken"` if it is no JSON after all. `before` is the byte before it,
   * which at the start is a line break.
   */
  read(object: Buffer, before: number): Found | "broken" | undefined;
  onFound(found: Found): void;
  onRest(rest: Rest): void;
}

/**
 * Finds JSON objects among other bytes, across lines and pieces. It follows JSON's grammar, so it knows at the first
 * wrong byte that an object has broken off, and goes on from there: no byte is read more than a few times.
 */
export class Scanner<Found> {
  readonly #maxBytes: number;
  readonly #handlers: ScanHandlers<Found>;
  #bytes = EMPTY;
  #length = 0;
  /** Where the bytes start that have not been handed on, and how far they have been read. */
  #from = 0;
  #at = 0;
  #byteBefore = NEWLINE;
  #open: number[] = [];
  #previous = VALUE;
  #inString = false;
  #inWord = false;
  /** The latest object that has closed inside an open one, while nothing has followed it. */
  #inner: [start: number, end: number] | undefined;
  /** How deep the deepest JSON was that has broken off since `#from`. */
  #brokenDepth = 0;

  constructor(maxBytes: number, handlers: ScanHandlers<Found>) {
    this.#maxBytes = maxBytes;
    this.#handlers = handlers;
  }

  /** Whether it holds nothing, and the next byte starts a line. */
  get isIdle(): boolean {
    return this.#length === 0 && this.#byteBefore === NEWLINE;
  }

  get holdsBytes(): boolean {
    return this.#length > this.#from;
  }

  /** How an object stands that is still open: within a line, or after one, which may be the way it is laid out. */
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
    this.#dropHandedOn();
  }

  /** Hands on all that it holds. */
  giveUp({ isOversize = false } = {}): void {
    if (this.#open.length > 0) this.#breakOff();
    this.#handOn(this.#length, isOversize);
    this.#at = this.#length;
    this.#dropHandedOn();
  }

  #readNoise(): void {
    const bytes = this.#bytes;
    let at = this.#at;
    while (at < this.#length && bytes[at] !== OPEN_OBJECT && bytes[at] !== NEWLINE) at++;
    this.#at = Math.min(at + 1, this.#length);
    if (at === this.#length) return;
    if (bytes[at] === NEWLINE) this.#handOn(at + 1);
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
    this.#inString = (quote - before) % 2 === 0;
  }

  #readToken(byte: number): void {
    const wasInWord = this.#inWord;
    this.#inWord = false;
    if (!isBlank(byte) && !this.#take(byte, wasInWord)) return void this.#resumeAfterBreak();
    this.#at++;
    if (byte !== CLOSE_OBJECT && !isBlank(byte)) this.#inner = undefined;
  }

  /** `false` for a byte that JSON can't have here. A word is taken as it is, as it may be `NaN`. */
  #take(byte: number, wasInWord: boolean): boolean {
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
    if (isOutermost && !this.#isLeftOfBroken(start, end)) this.#offer(start, end);
  }

  /** Whether an object stands among the members of one that has broken off. It may be a payload that looks like a message. */
  #isLeftOfBroken(start: number, end: number): boolean {
    if (this.#brokenDepth < 2 || end === this.#length) return false;
    const [before, after] = [this.#bytes[this.#lastNonBlank(start)], this.#bytes[end]] as [number, number];
    return [COLON, COMMA, OPEN_ARRAY].includes(before) && [COMMA, CLOSE_OBJECT, CLOSE_ARRAY].includes(after);
  }

  /** A string that was never closed has taken the start of the next object for its end. */
  #resumeAfterBreak(): void {
    const brace = this.#bytes[this.#at - 1] === QUOTE ? this.#lastNonBlank(this.#at - 1) : -1;
    if (brace > (this.#open[0] as number) && this.#bytes[brace] === OPEN_OBJECT) this.#at = brace;
    this.#breakOff();
    if (this.#bytes[this.#at - 1] === NEWLINE) this.#handOn(this.#at);
  }

  /** What broke off where a value was due has taken the next object for that value. */
  #breakOff(): void {
    const inner = this.#inner;
    this.#brokenDepth = Math.max(this.#brokenDepth, this.#open.length);
    [this.#open, this.#inner, this.#inString, this.#inWord] = [[], undefined, false, false];
    if (inner) this.#offer(...inner);
  }

  #offer(start: number, end: number): void {
    const before = start > 0 ? (this.#bytes[start - 1] as number) : this.#byteBefore;
    const found = this.#handlers.read(this.#bytes.subarray(start, end), before);
    if (found === "broken") this.#brokenDepth ||= 1;
    if (found === undefined || found === "broken") return;
    this.#handOn(start);
    this.#from = end;
    this.#handlers.onFound(found);
  }

  #handOn(end: number, isOversize = false): void {
    const rest = {
      bytes: this.#bytes.subarray(this.#from, end),
      isBroken: this.#brokenDepth > 0,
      isOversize,
    };
    [this.#from, this.#brokenDepth] = [end, 0];
    if (rest.bytes.length > 0) this.#handlers.onRest(rest);
  }

  #lastNonBlank(end: number): number {
    let at = end - 1;
    while (at >= 0 && isBlank(this.#bytes[at] as number)) at--;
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

  /** Once that is most of them, the bytes that were handed on make room. What was handed on is never written to. */
  #dropHandedOn(): void {
    const count = this.#from;
    if (count === 0 || count < this.#length / 2) return;
    this.#byteBefore = this.#bytes[count - 1] as number;
    this.#bytes = Buffer.from(this.#bytes.subarray(count, this.#length));
    [this.#length, this.#at, this.#from] = [this.#length - count, this.#at - count, 0];
    this.#open = this.#open.map((start) => (start === ARRAY ? start : start - count));
    this.#inner &&= [this.#inner[0] - count, this.#inner[1] - count];
  }
}

function isBlank(byte: number): boolean {
  return byte === SPACE || byte === NEWLINE || byte === 0x0d || byte === 0x09;
}
