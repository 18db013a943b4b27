import { MARKER, type Span } from "./marker.js";

/** A shorter value would be found by chance, so it is looked for only on request, and only as a whole word. */
const SHORT = 6;
/** A longer value is known by this many of its first characters, which keeps a search linear. */
const HEAD = 32;
const REST_OF_WORD = /[^\s"'\\,;|<>]*/y;

/** The values that were found under secret keys. A result may repeat them with no key, in a sentence or a table. */
export class Copies {
  readonly #byHead = new Map<string, string>();
  /** The lengths of those heads, by their first characters. */
  readonly #lengths = new Map<string, Set<number>>();

  readonly #shortest: number;

  constructor(shortest = SHORT) {
    this.#shortest = shortest;
  }

  get size(): number {
    return this.#byHead.size;
  }

  add(value: string): void {
    if (value.length < this.#shortest || value.includes(MARKER)) return;
    const [start, head] = [value.slice(0, this.#shortest), value.slice(0, HEAD)];
    this.#byHead.set(head, value);
    this.#lengths.set(start, (this.#lengths.get(start) ?? new Set<number>()).add(head.length));
  }

  spansIn(text: string): Span[] {
    const spans: Span[] = [];
    for (let at = 0; at + this.#shortest <= text.length; at++) {
      let longest = "";
      for (const length of this.#lengths.get(text.slice(at, at + this.#shortest)) ?? []) {
        const value = this.#byHead.get(text.slice(at, at + length)) ?? "";
        if (value.length > longest.length) longest = value;
      }
      if (longest === "" || isPartOfName(text, at, longest)) continue;
      const end = endOfCopy(text, at, longest);
      spans.push([at, end]);
      at = end - 1;
    }
    return spans;
  }
}

/** Where the text goes on otherwise than the value, it may be another value with the same head. */
function endOfCopy(text: string, start: number, value: string): number {
  let same = 0;
  while (same < value.length && text[start + same] === value[same]) same++;
  if (same === value.length && same < HEAD) return start + same;
  REST_OF_WORD.lastIndex = start + same;
  REST_OF_WORD.test(text);
  return REST_OF_WORD.lastIndex;
}

/** A password that is a plain word, such as "secret", is not given away by `client_secret`. */
function isPartOfName(text: string, start: number, value: string): boolean {
  return (
    value.length < HEAD &&
    (value.length < SHORT || /^(?:[a-z]+|\d+)$/i.test(value)) &&
    (/[\w@/-]/.test(text.charAt(start - 1)) ||
      /^(?:\w|[./-]\w)/.test(text.slice(start + value.length, start + value.length + 2)))
  );
}
