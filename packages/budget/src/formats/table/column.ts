/** Once a column has this many distinct values, repeats are no longer looked for. */
const MAX_KNOWN = 2 ** 15;

/**
 * The cells of a table's column, dictionary-encoded to save memory. Most columns repeat a few values, so each
 * row has only a code: the index of its value in `values`.
 */
export class EncodedColumn {
  /** The distinct values, starting with the empty cell. Past `MAX_KNOWN` values, there may be duplicates. */
  readonly values = [""];
  /** How many cells had spaces around them. */
  trimmed = 0;
  #codes = new Uint32Array(16);
  #counts: Uint32Array | undefined;
  #known: Map<string, number> | undefined = new Map();

  set(row: number, written: string): void {
    const cell = written.trim();
    if (cell === "") return;
    if (cell.length < written.length) this.trimmed++;
    let code = this.#known?.get(cell);
    if (code === undefined) {
      code = this.values.push(cell) - 1;
      this.#known = code < MAX_KNOWN ? this.#known?.set(cell, code) : undefined;
    }
    if (row >= this.#codes.length) {
      const codes = new Uint32Array(row * 2);
      codes.set(this.#codes);
      this.#codes = codes;
    }
    this.#codes[row] = code;
  }

  /** The index in `values` of a row's cell. */
  codeAt(row: number): number {
    return row < this.#codes.length ? (this.#codes[row] as number) : 0;
  }

  cellAt(row: number): string {
    return this.values[this.codeAt(row)] as string;
  }

  /** Counts how often each of `values` occurs in these rows. The next call overwrites the returned array. */
  counts({ from, to }: RowRange): Uint32Array {
    const { length } = this.values;
    if (this.#counts?.length !== length) this.#counts = new Uint32Array(length);
    const counts = this.#counts.fill(0);
    for (let row = from; row < to; row++) (counts[this.codeAt(row)] as number)++;
    return counts;
  }
}

/** The rows of a table from `from` up to but not including `to`. */
export interface RowRange {
  from: number;
  to: number;
}
