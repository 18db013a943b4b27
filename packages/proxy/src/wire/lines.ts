import { Outline } from "./outline.js";

const NEWLINE = 0x0a;

export interface LineHandlers {
  /** A whole line, with its line break. */
  onLine(line: Buffer): void;
  /** A line over the limit, as soon as it is known whose it is. It is not kept. */
  onOversize(outline: Outline): void;
}

/** Splits bytes into lines, in time and memory that are linear in a line's size. */
export class Lines {
  readonly #maxBytes: number;
  readonly #handlers: LineHandlers;
  #pieces: Buffer[] = [];
  #size = 0;
  #oversize: Outline | "reported" | undefined;

  constructor(maxBytes: number, handlers: LineHandlers) {
    this.#maxBytes = maxBytes;
    this.#handlers = handlers;
  }

  add(chunk: Buffer): void {
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline + 1;
      this.#take(start === 0 && end === chunk.length ? chunk : chunk.subarray(start, end), newline >= 0);
      start = end;
    }
  }

  /** Whether it keeps the start of a line. */
  get hasUnended(): boolean {
    return this.#pieces.length > 0;
  }

  /** Gives up that start. What follows it counts as a line of its own. */
  takeUnended(): Buffer[] {
    if (this.hasUnended) this.#size = 0;
    return this.#pieces.splice(0);
  }

  /** Ends a last line that has no line break. */
  end(): void {
    if (this.#size > 0) this.#take(Buffer.of(NEWLINE), true);
  }

  #take(piece: Buffer, isLast: boolean): void {
    const size = this.#size + piece.length;
    this.#size = isLast ? 0 : size;
    if (size - Number(isLast) > this.#maxBytes) this.#skip(piece, isLast);
    else if (!isLast) this.#pieces.push(piece);
    else if (size === piece.length) this.#handlers.onLine(piece);
    else this.#handlers.onLine(Buffer.concat([...this.#pieces.splice(0), piece], size));
  }

  #skip(piece: Buffer, isLast: boolean): void {
    const outline = this.#oversize ?? new Outline({ readsMembers: true });
    this.#oversize = isLast ? undefined : outline;
    if (outline === "reported") return;
    for (const each of [...this.#pieces.splice(0), piece]) outline.add(each);
    if (!isLast && (outline.id === undefined || outline.kind === undefined)) return;
    if (!isLast) this.#oversize = "reported";
    this.#handlers.onOversize(outline);
  }
}
