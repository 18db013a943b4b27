import { MARKER, type SecretSpan } from "./marker.js";

/**
 * The default minimum length of a value to search for, since a shorter value would match by chance. If the
 * caller lowers the minimum, a shorter value matches only as a whole word.
 */
const MIN_LENGTH = 6;
/**
 * A value is indexed by at most this many of its first characters (its "head"), which keeps the search
 * linear.
 */
const HEAD_LENGTH = 32;
const REST_OF_WORD = /[^\s"'\\,;|<>]*/y;

/**
 * The secrets that were found in one message by their name or context. The message may repeat them with no
 * name, in a sentence or a table, so a second pass searches for these copies.
 */
export class FoundSecrets {
  readonly #byHead = new Map<string, string>();
  /** The lengths of the heads, keyed by their first `#shortest` characters. */
  readonly #lengths = new Map<string, Set<number>>();

  readonly #shortest: number;

  constructor(shortest = MIN_LENGTH) {
    this.#shortest = shortest;
  }

  get size(): number {
    return this.#byHead.size;
  }

  add(value: string): void {
    if (value.length < this.#shortest || value.includes(MARKER)) return;
    const [start, head] = [value.slice(0, this.#shortest), value.slice(0, HEAD_LENGTH)];
    this.#byHead.set(head, value);
    this.#lengths.set(start, (this.#lengths.get(start) ?? new Set<number>()).add(head.length));
  }

  /** The positions of all copies of these secrets in a text. */
  spansIn(text: string): SecretSpan[] {
    const spans: SecretSpan[] = [];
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

/**
 * Where a copy ends. A value that is shorter than a full head ends with its last character. A longer one may
 * share its head with another secret, so the rest of the word is included.
 */
function endOfCopy(text: string, start: number, value: string): number {
  let same = 0;
  while (same < value.length && text[start + same] === value[same]) same++;
  if (same === value.length && same < HEAD_LENGTH) return start + same;
  REST_OF_WORD.lastIndex = start + same;
  REST_OF_WORD.test(text);
  return REST_OF_WORD.lastIndex;
}

/**
 * Whether a match is only part of a longer identifier. A password that is a plain word, such as "secret", is
 * not revealed by `client_secret`.
 */
function isPartOfName(text: string, start: number, value: string): boolean {
  return (
    value.length < HEAD_LENGTH &&
    (value.length < MIN_LENGTH || /^(?:[a-z]+|\d+)$/i.test(value)) &&
    (/[\w@/-]/.test(text.charAt(start - 1)) ||
      /^(?:\w|[./-]\w)/.test(text.slice(start + value.length, start + value.length + 2)))
  );
}
