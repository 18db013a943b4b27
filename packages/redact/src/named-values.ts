// Scans a text for names that suggest a secret, and redacts their values. The text may be JSON (whole,
// truncated or inside log lines), YAML, XML, source code or prose. It is edited in place and not parsed, so
// that its layout and the digits of its numbers are kept, and JSON stays valid.

import { afterAssignment, assignedValues } from "./assignments.js";
import {
  endOfSecret,
  quoted,
  type SecretCandidate,
  type SecretNameInText,
  textBefore,
} from "./candidates.js";
import { MARKER } from "./marker.js";
import { KEYWORDS, type SecretNameKind } from "./names.js";
import type { RedactionRules } from "./options.js";
import { asSecretName, HOLDS_VALUE, RecordsInText } from "./records.js";
import { endOfQuoted, matchAt, unescaped } from "./scan.js";
import { unassignedValues } from "./unassigned-values.js";
import { type SecretName, secretStart } from "./values.js";

/** The rules and callbacks that the scanner gets from the `Redactor`. */
export interface NamedValueVisitor {
  rules: RedactionRules;
  /** Redacts the content of a double-quoted string, which is passed with its escapes decoded. */
  string(text: string): string;
  /**
   * Present only if a number can be a secret without a name, because a user's pattern or a known secret may
   * match it.
   */
  isSecretNumber?(literal: string): boolean;
  /** Called for each value that is redacted because of its name, so that its copies can be redacted too. */
  found(value: string, kind: SecretNameKind): void;
}

const QUOTE = String.raw`(?<!\w)"`;
/**
 * The end of a name, starting at its keyword, such as "token". Searching for keywords is faster than
 * examining every word.
 */
const NAME_END = String.raw`((?:${KEYWORDS}|value)[\w.-]*)`;
/** Any word that may be a name. It is needed if the user has listed names, which may have no keyword. */
const ANY_NAME = String.raw`(?<![\w.-])([A-Za-z_-][\w.-]*)(?=\\{0,16}["']|[ \t]{0,40}[:=<>\r\n])`;
const JSON_NUMBER = String.raw`(-?\d(?<=(?:":|[[,])\s{0,80}-?\d)[\d.eE+-]*)(?=\s{0,80}[,\]}])`;
/**
 * Never matches, but has a capture group, so that the groups keep their numbers in every variant of `TOKENS`.
 */
const NEVER = "(?!)()";
/**
 * The four variants of the scanner's pattern. The first index is whether the user has listed names, and the
 * second whether numbers are examined.
 */
const TOKENS = [NEVER, ANY_NAME].map((name) =>
  [NEVER, JSON_NUMBER].map((number) => new RegExp([QUOTE, name, NAME_END, number].join("|"), "gi")),
);
const MAX_NAME = 100;

const JSON_SEPARATOR = /\s*(?:=>|:|=)\s*/y;
const JSON_VALUE = /["[{\d-]|true|false|null/y;
/** The start of a list. Go's `[]byte("…")` is not one. */
const LIST = /\[(?!\]byte)/y;

/**
 * Returns the text with the values of secret names redacted. Each double-quoted string in it is also passed
 * to `visitor.string`.
 */
export function redactNamedValues(text: string, visitor: NamedValueVisitor): string {
  return new NamedValueScanner(text, visitor).map();
}

class NamedValueScanner {
  readonly #text: string;
  readonly #visitor: NamedValueVisitor;
  /** The output so far, which covers the input up to the index `#copied`. */
  #output = "";
  #copied = 0;
  #records: RecordsInText | undefined;

  constructor(text: string, visitor: NamedValueVisitor) {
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
      if (!match) return this.#copied === 0 ? text : this.#output + text.slice(this.#copied);
      const { 0: token, 3: number, index } = match;
      if (token === '"') at = this.#scanString(index);
      else if (number === undefined) at = this.#scanWord(at, index, index + token.length);
      else {
        at = index + token.length;
        if (visitor.isSecretNumber?.(number)) this.#replace(index, at, `"${MARKER}"`);
      }
    }
  }

  /**
   * Redacts inside the string whose quote is at `start`, and then tries the string as a name. Like the
   * methods below, it returns the index at which scanning continues.
   */
  #scanString(start: number): number {
    const text = this.#text;
    const close = endOfQuoted(text, start + 1, '"');
    const raw = text.slice(start + 1, close);
    const decoded = unescaped(raw);
    const value = decoded ?? raw;
    const mapped = this.#visitor.string(value);
    if (mapped !== value)
      this.#replace(start + 1, close, decoded ? JSON.stringify(mapped).slice(1, -1) : mapped);
    return (text[close] === '"' && this.#redactValueOf(value, start + 1, close)) || close + 1;
  }

  /**
   * Tries a word as a name. The pattern matched at `found`, but the word may start earlier, though not before
   * `from`.
   */
  #scanWord(from: number, found: number, end: number): number {
    const text = this.#text;
    let start = found;
    while (start > from && end - start <= MAX_NAME && /[\w.-]/.test(text.charAt(start - 1))) start--;
    if (end - start > MAX_NAME) return end;
    const word = text.slice(start, end);
    // A label may have several words, as "API key" and "next page token" do. The previous word is ignored if
    // the user has listed this word itself, or if it would only give the weak kind "key".
    const [first = ""] =
      (/^(?:key|token)$/i.test(word) && /[a-z]+ $/i.exec(textBefore(text, start, 20))) || [];
    const isLabel =
      first !== "" &&
      this.#visitor.rules.kindOf(word) !== "listed" &&
      this.#visitor.rules.kindOf(first + word) !== "key";
    return (
      (isLabel
        ? this.#redactValueOf(first + word, start - first.length, end)
        : this.#redactValueOf(word, start, end)) ?? end
    );
  }

  /**
   * Redacts the value that belongs to a name. Returns `undefined` if nothing was redacted, so that the text
   * after the name is scanned as usual.
   */
  #redactValueOf(name: string, start: number, end: number): number | undefined {
    const text = this.#text;
    const own = asSecretName(this.#visitor.rules, name);
    // A key such as `value` takes its name from another member of its record. The kind "listed" means that
    // the user has given this very name in `keys`.
    const holdsValue = own?.kind !== "listed" && HOLDS_VALUE.test(name);
    if (!own && !holdsValue) return undefined;
    this.#records ??= new RecordsInText(text, this.#visitor.rules);
    const named = holdsValue ? this.#records.nameFor(start, end) : own;
    if (!named) return undefined;
    // In a URL's query, `key` and `sig` are seldom ids, so they get the kind "key", for which a weaker sign
    // of randomness is enough.
    const kind = named.kind === "id" && /[?&]/.test(text.charAt(start - 1)) ? "key" : named.kind;
    const at: SecretNameInText = { name: named.name, kind, start, end };
    const separator = text[end] === '"' && kind === "listed" && matchAt(JSON_SEPARATOR, text, end + 1);
    if (separator && matchAt(JSON_VALUE, text, end + 1 + separator.length))
      return this.#redactJsonValue(end + 1 + separator.length);

    const assigned = afterAssignment(text, at);
    if (!holdsValue) this.#records.noteName(at, assigned);
    if (assigned !== undefined && kind !== "listed" && matchAt(LIST, text, assigned))
      return this.#redactList(at, assigned + 1);
    const candidates =
      assigned === undefined ? unassignedValues(text, at) : assignedValues(text, at, assigned);
    for (const candidate of candidates) {
      const next = this.#redactIfSecret(at, candidate);
      if (next !== undefined) return next;
    }
    return undefined;
  }

  /** Redacts a candidate if it is a secret, and otherwise returns `undefined`. */
  #redactIfSecret(named: SecretName, candidate: SecretCandidate | undefined): number | undefined {
    if (!candidate || candidate.span[0] < this.#copied) return undefined;
    const [start] = candidate.span;
    const raw = this.#text.slice(...candidate.span);
    const offset = raw === "" ? undefined : secretStart(named, raw, candidate.syntax);
    if (offset === undefined) return undefined;
    const end = endOfSecret(this.#text, candidate.span);
    // A number in JSON becomes a string, so that the JSON stays valid.
    const isInJson = /^[\d.eE+-][\d.eE+-]*$/.test(raw) && /"\s*:\s*$/.test(textBefore(this.#text, start, 9));
    this.#redactSpan(start + offset, end, named.kind, isInJson ? `"${MARKER}"` : MARKER);
    if (!/["']/.test(this.#text.charAt(start - 1))) return end;
    // A plan of changes, such as Terraform's, shows the new value after the old one and an arrow.
    const [closing = "", arrow] = /^\\{0,16}["']( -> )?/.exec(this.#text.slice(end, end + 24)) ?? [];
    const next = arrow && candidate.syntax === "literal" && quoted(this.#text, end + closing.length, "loose");
    return (next && this.#redactIfSecret(named, next)) || end + closing.length;
  }

  /** Redacts the strings of a list, such as a header's values, up to the first item that is not a secret. */
  #redactList(named: SecretName, from: number): number | undefined {
    let end: number | undefined;
    for (let at = from; ; ) {
      const item = quoted(this.#text, at + (matchAt(/[\s,]{0,80}/y, this.#text, at)?.length ?? 0), "literal");
      const next = this.#redactIfSecret(named, item);
      if (next === undefined) return end;
      at = end = next;
    }
  }

  /**
   * Redacts every string and number in the JSON value of a name that the user has listed. Its keys and
   * structure stay.
   */
  #redactJsonValue(start: number): number {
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
        if (!isKey) this.#redactSpan(index + 1, close, "listed");
        tokens.lastIndex = close + 1;
      } else if ("[{".includes(token)) depth++;
      else if ("]}".includes(token)) depth--;
      else if (/^-?\d/.test(token)) this.#redactSpan(index, tokens.lastIndex, "listed", `"${MARKER}"`);
    } while (depth > 0);
    return tokens.lastIndex;
  }

  #redactSpan(start: number, end: number, kind: SecretNameKind, marker = MARKER): void {
    const raw = this.#text.slice(start, end);
    if (raw === "" || raw === MARKER) return;
    this.#visitor.found(unescaped(raw) ?? raw, kind);
    this.#replace(start, end, marker);
  }

  #replace(start: number, end: number, text: string): void {
    this.#output += this.#text.slice(this.#copied, start) + text;
    this.#copied = end;
  }
}
