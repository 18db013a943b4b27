import { MessageOutline } from "./outline.js";

const NEWLINE = 0x0a;

export interface LineHandlers {
  /** Receives a whole line, with its line break. */
  onLine(line: Buffer): void;
  /**
   * Called once for a line over the limit, as soon as its message's id and kind are known, or else at its
   * end. The line's bytes are discarded.
   */
  onOversize(outline: MessageOutline): void;
}

/** Splits bytes into lines, in time and memory that are linear in a line's size. */
export class LineSplitter {
  readonly #maxBytes: number;
  readonly #handlers: LineHandlers;
  #pieces: Buffer[] = [];
  #size = 0;
  #oversize: MessageOutline | "reported" | undefined;

  constructor(maxBytes: number, handlers: LineHandlers) {
    this.#maxBytes = maxBytes;
    this.#handlers = handlers;
  }

  add(chunk: Buffer): void {
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline + 1;
      this.#addPiece(start === 0 && end === chunk.length ? chunk : chunk.subarray(start, end), newline >= 0);
      start = end;
    }
  }

  /** Whether the start of a line is buffered, with no line break yet. */
  get hasPartialLine(): boolean {
    return this.#pieces.length > 0;
  }

  /** Removes and returns the buffered start of a line. The bytes that follow count as a new line. */
  takePartialLine(): Buffer[] {
    if (this.hasPartialLine) this.#size = 0;
    return this.#pieces.splice(0);
  }

  /** At the end of the input, emits a last line that has no line break. */
  end(): void {
    if (this.#size > 0) this.#addPiece(Buffer.of(NEWLINE), true);
  }

  #addPiece(piece: Buffer, endsLine: boolean): void {
    const size = this.#size + piece.length;
    this.#size = endsLine ? 0 : size;
    if (size - Number(endsLine) > this.#maxBytes) this.#skipOversize(piece, endsLine);
    else if (!endsLine) this.#pieces.push(piece);
    else if (size === piece.length) this.#handlers.onLine(piece);
    else this.#handlers.onLine(Buffer.concat([...this.#pieces.splice(0), piece], size));
  }

  #skipOversize(piece: Buffer, endsLine: boolean): void {
    const outline = this.#oversize ?? new MessageOutline({ readsMembers: true });
    this.#oversize = endsLine ? undefined : outline;
    if (outline === "reported") return;
    for (const each of [...this.#pieces.splice(0), piece]) outline.add(each);
    if (!endsLine && (outline.id === undefined || outline.kind === undefined)) return;
    if (!endsLine) this.#oversize = "reported";
    this.#handlers.onOversize(outline);
  }
}
