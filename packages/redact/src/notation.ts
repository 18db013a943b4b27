// Text that has data in it: JSON, whole or cut off or in a log's lines, and `name=value` or `name: value`. It is
// changed where it stands, so that its layout and its numbers' digits stay, and JSON stays JSON.
import { parseJson } from "@toolpipe/core/internal";
import { MARKER } from "./marker.js";

/** What to do with the parts of such a text. */
export interface Visitor {
  isSecretKey(key: string): boolean;
  /** Gets the text of a string, without its escapes. */
  string(text: string): string;
  /** Set if a number may be a secret by itself. */
  isSecretNumber?(literal: string): boolean;
  /** Told of each value that is taken out for its key. */
  found(value: string): void;
}

const QUOTE = String.raw`(?<!\w)"`;
const NAME = String.raw`(?<![\w.-])([A-Za-z_-][\w.-]*)(?=(?:\\*["'])?[ \t]{0,40}[:=])`;
const JSON_NUMBER = String.raw`(-?\d(?<=(?:":|[[,])\s{0,80}-?\d)[\d.eE+-]*)(?=\s{0,80}[,\]}])`;
const TOKENS = new RegExp(`${QUOTE}|${NAME}`, "g");
const TOKENS_OF_JSON = new RegExp(`${QUOTE}|${NAME}|${JSON_NUMBER}`, "g");

const SEPARATOR = /(?:\\*["'])?[ \t]*(?:=>|:=|:|=)[ \t]*/y;
const JSON_SEPARATOR = /\s*(?:=>|:|=)\s*/y;
const OPENING_QUOTE = /\\*["']/y;
/** A value with no quotes: a word after `=`, and the rest of the line after `:`. */
const BARE = { word: /[^\s&"]+/y, line: /[^\r\n]+/y };

export function mapNotation(text: string, visitor: Visitor): string {
  if (!/[":=]/.test(text) && text[0] !== "[") return text;
  return new Notation(text, visitor).map();
}

class Notation {
  readonly #text: string;
  readonly #visitor: Visitor;
  #mapped = "";
  #copied = 0;

  constructor(text: string, visitor: Visitor) {
    this.#text = text;
    this.#visitor = visitor;
  }

  map(): string {
    const [text, visitor] = [this.#text, this.#visitor];
    const tokens = visitor.isSecretNumber && /^\s*[[{`]/.test(text) ? TOKENS_OF_JSON : TOKENS;
    for (let at = 0; ; ) {
      tokens.lastIndex = at;
      const match = tokens.exec(text);
      if (!match) return this.#copied === 0 ? text : this.#mapped + text.slice(this.#copied);
      const [token, name, number] = match;
      at = match.index + token.length;
      if (token === '"') at = this.#string(match.index);
      else if (name && visitor.isSecretKey(name)) at = this.#namedValue(at);
      else if (number && visitor.isSecretNumber?.(number)) this.#replace(match.index, at, `"${MARKER}"`);
    }
  }

  /** Each of these methods deals with what starts at an index, and gives the index to go on from. */
  #string(start: number): number {
    const text = this.#text;
    const close = endOfQuoted(text, start + 1, '"');
    const raw = text.slice(start + 1, close);
    const decoded = unescaped(raw);
    const value = decoded ?? raw;
    const mapped = this.#visitor.string(value);
    if (mapped !== value)
      this.#replace(start + 1, close, decoded ? JSON.stringify(mapped).slice(1, -1) : mapped);
    const separator = text[close] === '"' && matchAt(JSON_SEPARATOR, text, close + 1);
    return separator && this.#visitor.isSecretKey(value)
      ? this.#jsonValue(close + 1 + separator.length)
      : close + 1;
  }

  /** Every string and number in the value goes. Its keys and its shape stay. */
  #jsonValue(start: number): number {
    const text = this.#text;
    if (!/["[{\d-]|true|false|null/y.test(text.slice(start, start + 5)))
      return this.#bareValue(start, BARE.word);
    const tokens = /["[\]{}]|[\w.+-]+/g;
    tokens.lastIndex = start;
    let depth = 0;
    do {
      const match = tokens.exec(text);
      if (!match) return text.length;
      const { 0: token, index } = match;
      if (token === '"') {
        const close = endOfQuoted(text, index + 1, '"');
        const isKey = depth > 0 && matchAt(JSON_SEPARATOR, text, close + 1);
        if (!isKey) this.#takeOut(index + 1, close);
        tokens.lastIndex = close + 1;
      } else if ("[{".includes(token)) depth++;
      else if ("]}".includes(token)) depth--;
      else if (/^-?\d/.test(token)) this.#takeOut(index, tokens.lastIndex, `"${MARKER}"`);
    } while (depth > 0);
    return tokens.lastIndex;
  }

  #namedValue(endOfName: number): number {
    const text = this.#text;
    const separator = matchAt(SEPARATOR, text, endOfName) ?? "";
    const start = endOfName + separator.length;
    const quote = matchAt(OPENING_QUOTE, text, start);
    if (!quote) return this.#bareValue(start, separator.includes("=") ? BARE.word : BARE.line);
    const close = endOfQuoted(text, start + quote.length, quote);
    this.#takeOut(start + quote.length, close);
    return close + quote.length;
  }

  #bareValue(start: number, form: RegExp): number {
    const end = start + (matchAt(form, this.#text, start)?.length ?? 0);
    this.#takeOut(start, end);
    return end;
  }

  #takeOut(start: number, end: number, marker = MARKER): void {
    const raw = this.#text.slice(start, end);
    if (raw === "" || raw === MARKER) return;
    this.#visitor.found(unescaped(raw) ?? raw);
    this.#replace(start, end, marker);
  }

  #replace(start: number, end: number, text: string): void {
    this.#mapped += this.#text.slice(this.#copied, start) + text;
    this.#copied = end;
  }
}

/** What the inside of a JSON string stands for; `undefined` if it has no escape, or one that is not JSON's. */
function unescaped(raw: string): string | undefined {
  return raw.includes("\\") ? (parseJson(`"${raw}"`) as string | undefined) : undefined;
}

function matchAt(sticky: RegExp, text: string, at: number): string | undefined {
  sticky.lastIndex = at;
  return sticky.exec(text)?.[0];
}

/** The index of the closing quote, or of the line's end if that comes first. */
function endOfQuoted(text: string, from: number, quote: string): number {
  for (let at = from; at < text.length; at++) {
    const character = text[at];
    if (character === "\n" || (character === quote[0] && text.startsWith(quote, at))) return at;
    if (character === "\\" && text[at + 1] !== "\n") at++;
  }
  return text.length;
}
