// Text that has data in it: JSON, whole or cut off or in a log's lines, and names with their values. It is changed where
// it stands, so that its layout and its numbers' digits stay, and JSON stays JSON.

import { afterAssignment, assignedValues } from "./assignments.js";
import { before, type Candidate, endOfSecret, type NameAt, quoted } from "./candidates.js";
import { MARKER } from "./marker.js";
import { KEYWORDS, type Kind } from "./names.js";
import type { Rules } from "./options.js";
import { HOLDS_VALUE, namedBy, RecordsInText } from "./records.js";
import { endOfQuoted, matchAt, unescaped } from "./scan.js";
import { unassignedValues } from "./spellings.js";
import { type Named, secretStart } from "./values.js";

/** What to do with the parts of such a text. */
export interface Visitor {
  rules: Rules;
  /** Gets the text of a string, without its escapes. */
  string(text: string): string;
  /** Set if a number may be a secret by itself. */
  isSecretNumber?(literal: string): boolean;
  /** Told of each value that is taken out for its name. */
  found(value: string, kind: Kind): void;
}

const QUOTE = String.raw`(?<!\w)"`;
/** The end of a name, from its keyword on. To search for that is quicker than to look at every word. */
const NAME_END = String.raw`((?:${KEYWORDS}|value)[\w.-]*)`;
const ANY_NAME = String.raw`(?<![\w.-])([A-Za-z_-][\w.-]*)(?=\\{0,16}["']|[ \t]{0,40}[:=<>\r\n])`;
const JSON_NUMBER = String.raw`(-?\d(?<=(?:":|[[,])\s{0,80}-?\d)[\d.eE+-]*)(?=\s{0,80}[,\]}])`;
const NEVER = "(?!)()";
/** By whether there are listed names, and then by whether numbers count. */
const TOKENS = [NEVER, ANY_NAME].map((name) =>
  [NEVER, JSON_NUMBER].map((number) => new RegExp([QUOTE, name, NAME_END, number].join("|"), "gi")),
);
const MAX_NAME = 100;

const JSON_SEPARATOR = /\s*(?:=>|:|=)\s*/y;
const JSON_VALUE = /["[{\d-]|true|false|null/y;
/** Go has `[]byte("…")`, which is no list. */
const LIST = /\[(?!\]byte)/y;

export function mapNotation(text: string, visitor: Visitor): string {
  return new Notation(text, visitor).map();
}

class Notation {
  readonly #text: string;
  readonly #visitor: Visitor;
  #mapped = "";
  #copied = 0;
  #records: RecordsInText | undefined;

  constructor(text: string, visitor: Visitor) {
    this.#text = text;
    this.#visitor = visitor;
  }

  map(): string {
    const [text, visitor] = [this.#text, this.#visitor];
    const hasNumbers = !!visitor.isSecretNumber && /^\s*[[{`]/.test(text);
    const tokens = TOKENS[Number(visitor.rules.hasListedNames)]?.[Number(hasNumbers)] as RegExp;
    for (let at = 0; ; ) {
      tokens.lastIndex = at;
      const match = tokens.exec(text);
      if (!match) return this.#copied === 0 ? text : this.#mapped + text.slice(this.#copied);
      const { 0: token, 3: number, index } = match;
      if (token === '"') at = this.#string(index);
      else if (number === undefined) at = this.#word(at, index, index + token.length);
      else {
        at = index + token.length;
        if (visitor.isSecretNumber?.(number)) this.#replace(index, at, `"${MARKER}"`);
      }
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
    return (text[close] === '"' && this.#named(value, start + 1, close)) || close + 1;
  }

  /** `found` is where the search has met the word, which may start further back, though not before `from`. */
  #word(from: number, found: number, end: number): number {
    const text = this.#text;
    let start = found;
    while (start > from && end - start <= MAX_NAME && /[\w.-]/.test(text.charAt(start - 1))) start--;
    if (end - start > MAX_NAME) return end;
    const word = text.slice(start, end);
    // A label may have several words, as "API key" and "next page token" do.
    const [first = ""] = (/^(?:key|token)$/i.test(word) && /[a-z]+ $/i.exec(before(text, start, 20))) || [];
    const isLabel =
      first !== "" &&
      this.#visitor.rules.kindOf(word) !== "listed" &&
      this.#visitor.rules.kindOf(first + word) !== "key";
    return (
      (isLabel ? this.#named(first + word, start - first.length, end) : this.#named(word, start, end)) ?? end
    );
  }

  /** Gives `undefined` if nothing was taken out, so that what follows the name is read as any text. */
  #named(name: string, start: number, end: number): number | undefined {
    const text = this.#text;
    const own = namedBy(this.#visitor.rules, name);
    const holdsValue = own?.kind !== "listed" && HOLDS_VALUE.test(name);
    if (!own && !holdsValue) return undefined;
    this.#records ??= new RecordsInText(text, this.#visitor.rules);
    const named = holdsValue ? this.#records.nameFor(start, end) : own;
    if (!named) return undefined;
    // In a URL, `key` and `sig` are seldom ids.
    const kind = named.kind === "id" && /[?&]/.test(text.charAt(start - 1)) ? "key" : named.kind;
    const at: NameAt = { name: named.name, kind, start, end };
    const separator = text[end] === '"' && kind === "listed" && matchAt(JSON_SEPARATOR, text, end + 1);
    if (separator && matchAt(JSON_VALUE, text, end + 1 + separator.length))
      return this.#jsonValue(end + 1 + separator.length);

    const assigned = afterAssignment(text, at);
    if (!holdsValue) this.#records.noteName(at, assigned);
    if (assigned !== undefined && kind !== "listed" && matchAt(LIST, text, assigned))
      return this.#list(at, assigned + 1);
    const candidates =
      assigned === undefined ? unassignedValues(text, at) : assignedValues(text, at, assigned);
    for (const candidate of candidates) {
      const next = this.#judge(at, candidate);
      if (next !== undefined) return next;
    }
    return undefined;
  }

  #judge(named: Named, candidate: Candidate | undefined): number | undefined {
    if (!candidate || candidate.span[0] < this.#copied) return undefined;
    const [start] = candidate.span;
    const raw = this.#text.slice(...candidate.span);
    const offset = raw === "" ? undefined : secretStart(named, raw, candidate.form);
    if (offset === undefined) return undefined;
    const end = endOfSecret(this.#text, candidate.span);
    // A number in JSON becomes a string, so that the JSON stays valid.
    const isInJson = /^[\d.eE+-][\d.eE+-]*$/.test(raw) && /"\s*:\s*$/.test(before(this.#text, start, 9));
    this.#takeOut(start + offset, end, named.kind, isInJson ? `"${MARKER}"` : MARKER);
    if (!/["']/.test(this.#text.charAt(start - 1))) return end;
    // A plan of changes has the new value after the old.
    const [closing = "", arrow] = /^\\{0,16}["']( -> )?/.exec(this.#text.slice(end, end + 24)) ?? [];
    const next = arrow && candidate.form === "literal" && quoted(this.#text, end + closing.length, "loose");
    return (next && this.#judge(named, next)) || end + closing.length;
  }

  /** The strings at the start of a list, as of a header's values. */
  #list(named: Named, from: number): number | undefined {
    let end: number | undefined;
    for (let at = from; ; ) {
      const item = quoted(this.#text, at + (matchAt(/[\s,]{0,80}/y, this.#text, at)?.length ?? 0), "literal");
      const next = this.#judge(named, item);
      if (next === undefined) return end;
      at = end = next;
    }
  }

  /** Every string and number in the value goes. Its keys and its shape stay. */
  #jsonValue(start: number): number {
    const text = this.#text;
    const tokens = /["[\]{}]|[\w.+-][\w.+-]*/g;
    tokens.lastIndex = start;
    let depth = 0;
    do {
      const match = tokens.exec(text);
      if (!match) return text.length;
      const { 0: token, index } = match;
      if (token === '"') {
        const close = endOfQuoted(text, index + 1, '"');
        const isKey = depth > 0 && matchAt(JSON_SEPARATOR, text, close + 1);
        if (!isKey) this.#takeOut(index + 1, close, "listed");
        tokens.lastIndex = close + 1;
      } else if ("[{".includes(token)) depth++;
      else if ("]}".includes(token)) depth--;
      else if (/^-?\d/.test(token)) this.#takeOut(index, tokens.lastIndex, "listed", `"${MARKER}"`);
    } while (depth > 0);
    return tokens.lastIndex;
  }

  #takeOut(start: number, end: number, kind: Kind, marker = MARKER): void {
    const raw = this.#text.slice(start, end);
    if (raw === "" || raw === MARKER) return;
    this.#visitor.found(unescaped(raw) ?? raw, kind);
    this.#replace(start, end, marker);
  }

  #replace(start: number, end: number, text: string): void {
    this.#mapped += this.#text.slice(this.#copied, start) + text;
    this.#copied = end;
  }
}
