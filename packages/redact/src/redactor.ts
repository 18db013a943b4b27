import { literalAt, mapMembers, mapShared, rememberLiteral, toBase64 } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { Copies } from "./copies.js";
import { inBase64, inBase64Runs, inUrlParts, isBinary } from "./encodings.js";
import { MARKER, mark, type Span } from "./marker.js";
import { mapNotation, type Visitor } from "./notation.js";
import type { Rules } from "./options.js";

/** For the members that the protocol defines, what to do with each. Their names are never secret. */
export type Members = Readonly<
  Record<string, (value: unknown, redactor: Redactor, holder: Fields) => unknown>
>;

type Fields = Record<string, unknown>;

/** How many encodings deep a text is looked at: JSON in JSON in base64, and so on. */
const MAX_DEPTH = 8;
/** Fewer characters hold no well-known secret, unless they have a name before it or an escape. */
const SHORTEST_SECRET = 16;
const MAX_TOKEN = 256;
const LIKE_BASE64 = /^[\w+/-]{16}/;

/** Runs `redact` with a new redactor, and once more if it has found values by their keys, to take out their copies. */
export function redacting<T>(rules: Rules, value: T, redact: (value: T, redactor: Redactor) => T): T {
  const first = new Redactor(rules);
  const redacted = redact(value, first);
  return first.found?.size ? redact(redacted, new Redactor(rules, first.found)) : redacted;
}

/** Takes secrets out of the texts and JSON values of one message. What has none is given back as it is. */
export class Redactor {
  found: Copies | undefined;
  readonly #rules: Rules;
  readonly #copies: Copies | undefined;
  #visitor: Visitor | undefined;
  #depth = 0;

  constructor(rules: Rules, copies?: Copies) {
    this.#rules = rules;
    this.#copies = copies;
  }

  /** `isSecret` is set under a secret key, where every string and number goes. */
  value(value: unknown, isSecret = false, literal?: string): unknown {
    if (typeof value === "string") return isSecret ? this.#takeOut(value) : this.text(value);
    if (typeof value === "number" || typeof value === "bigint") {
      if (isSecret) return this.#takeOut(literal ?? String(value));
      return this.#hasOwnRules && this.#isSecretNumber(literal ?? String(value)) ? MARKER : value;
    }
    if (typeof value !== "object" || value === null) return value;
    // On a server a result is not serialised yet, and a `URL` is still an object.
    const sent =
      value instanceof String ? String(value) : ((value as { toJSON?(): unknown }).toJSON?.() ?? value);
    if (sent !== value) {
      const redacted = this.value(sent, isSecret);
      return redacted === sent ? value : redacted;
    }
    if (!Array.isArray(value)) return this.#record(value as Fields, undefined, isSecret);
    return mapShared(value, (item, index) => this.value(item, isSecret, literalAt(value, index)));
  }

  /** An object of the protocol's. Anything else in its place is taken as any value. */
  fields(value: unknown, members: Members): unknown {
    return isRecord(value) && !value.toJSON ? this.#record(value, members, false) : this.value(value);
  }

  /** The base64 of a block. */
  payload(base64: unknown, mimeType: unknown): unknown {
    if (typeof base64 !== "string") return this.value(base64);
    if (isBinary(base64)) return base64;
    if (toBase64(base64) !== base64) return this.text(base64);
    // Some keys are valid base64 as they stand.
    if (base64.length < MAX_TOKEN && this.#matches(base64) !== base64) return btoa(MARKER);
    return inBase64(base64, typeof mimeType === "string" ? mimeType : "", this.#inner);
  }

  text(text: string): string {
    if (text.length < SHORTEST_SECRET && !this.#hasOwnRules && !/[:=%]/.test(text)) return text;
    if (this.#depth === MAX_DEPTH) return this.#matches(text);
    if (LIKE_BASE64.test(text)) {
      // A pattern could match in an image by chance, and would ruin it.
      if (isBinary(text) && toBase64(text)) return text;
      const encoded = inBase64(text, "", this.#inner);
      if (encoded !== text) return encoded;
    }
    this.#visitor ??= {
      isSecretKey: this.#rules.isSecretKey,
      string: this.#inner,
      isSecretNumber: this.#hasOwnRules ? (literal) => this.#isSecretNumber(literal) : undefined,
      found: (value) => this.#takeOut(value),
    };
    const inParts = inUrlParts(mapNotation(text, this.#visitor), this.#inner);
    return inBase64Runs(this.#matches(inParts), this.#inner);
  }

  readonly #inner = (text: string): string => {
    this.#depth++;
    const redacted = this.text(text);
    this.#depth--;
    return redacted;
  };

  #record(record: Fields, members: Members | undefined, isSecret: boolean): Fields {
    let renamed: Map<string, string> | undefined;
    const mapped = mapMembers(record, (value, key) => {
      if (members && Object.hasOwn(members, key)) return members[key]?.(value, this, record);
      const name = this.text(key);
      if (name !== key) renamed = (renamed ?? new Map()).set(key, name);
      return this.value(value, isSecret || this.#rules.isSecretKey(key), literalAt(record, key));
    });
    return renamed ? withKeys(mapped, renamed) : mapped;
  }

  #matches(text: string): string {
    const { wellKnown, patterns } = this.#rules;
    const spans: Span[] = this.#copies?.spansIn(text) ?? [];
    if (wellKnown) addMatches(spans, text, wellKnown, (match) => match.slice(1).join("").length);
    for (const pattern of patterns) addMatches(spans, text, pattern);
    return spans.length === 0 ? text : mark(text, spans);
  }

  /** Whether there is more to look for than the well-known formats, which no number or short text has. */
  get #hasOwnRules(): boolean {
    return this.#rules.patterns.length > 0 || this.#copies !== undefined;
  }

  #isSecretNumber(literal: string): boolean {
    return this.#matches(literal) !== literal;
  }

  #takeOut(value: string): string {
    if (value === "") return value;
    this.found ??= new Copies();
    // To take out the key "password" for a password that is that word would tell what it is.
    if (!this.#rules.isSecretKey(value)) this.found.add(value);
    return MARKER;
  }
}

function addMatches(
  spans: Span[],
  text: string,
  pattern: RegExp,
  leadOf?: (match: string[]) => number,
): void {
  // `matchAll` copies the expression, which costs more than a search of a short text.
  pattern.lastIndex = 0;
  if (!pattern.test(text)) return;
  pattern.lastIndex = 0;
  for (const match of text.matchAll(pattern)) {
    if (match[0] !== "") spans.push([match.index + (leadOf?.(match) ?? 0), match.index + match[0].length]);
  }
}

/** Keys that have become the same are numbered, so that no member is lost. */
function withKeys(record: Fields, renamed: Map<string, string>): Fields {
  const taken = new Set(Object.keys(record));
  let count = 1;
  const members = Object.keys(record).map((key) => {
    const wanted = renamed.get(key);
    let name = wanted ?? key;
    while (wanted !== undefined && taken.has(name)) name = `${wanted} ${++count}`;
    taken.add(name);
    return { name, value: record[key], literal: literalAt(record, key) };
  });
  const rebuilt = Object.fromEntries(members.map(({ name, value }) => [name, value]));
  for (const { name, literal } of members) if (literal) rememberLiteral(rebuilt, name, literal, false);
  return rebuilt;
}
