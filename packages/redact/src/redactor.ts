import { literalAt, mapMembers, mapShared, rememberLiteral, toBase64 } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { secretsInColumns } from "./columns.js";
import { Copies } from "./copies.js";
import { inBase64, inBase64Runs, inUrlParts, isBinary } from "./encodings.js";
import { privateKeysIn, wellKnownIn } from "./formats.js";
import { MARKER, mark, type Span } from "./marker.js";
import { HAS_KEYWORD, type Kind } from "./names.js";
import { mapNotation, type Visitor } from "./notation.js";
import type { Rules } from "./options.js";
import { HOLDS_VALUE, namedBy, nameInRecord } from "./records.js";
import { isHeader, LABEL_MEMBERS, secretsInRows } from "./rows.js";
import { matchesIn } from "./scan.js";
import { PEM_LINE, STARTS_KEY } from "./secrets.js";
import { type Form, isCommonWord, type Named, secretStart } from "./values.js";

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

/**
 * Runs `redact` with a new redactor, and once more if it has found values by their names or places, to take out their
 * copies. `shortest` is the length from which those are looked for.
 */
export function redacting<T>(
  rules: Rules,
  value: T,
  redact: (value: T, redactor: Redactor) => T,
  shortest?: number,
): T {
  const first = new Redactor(rules, { shortest });
  const redacted = redact(value, first);
  return first.found?.size ? redact(redacted, new Redactor(rules, { copies: first.found })) : redacted;
}

/** Takes secrets out of the texts and JSON values of one message. What has none is given back as it is. */
export class Redactor {
  found: Copies | undefined;
  readonly #rules: Rules;
  readonly #copies: Copies | undefined;
  readonly #shortest: number | undefined;
  #visitor: Visitor | undefined;
  #depth = 0;

  constructor(rules: Rules, { copies, shortest }: { copies?: Copies; shortest?: number }) {
    this.#rules = rules;
    this.#copies = copies;
    this.#shortest = shortest;
  }

  /** `named` is the name that the value stands under, if that may be a secret's. */
  value(value: unknown, named?: Named, literal?: string): unknown {
    if (typeof value === "string") return this.#underName(value, named) ?? this.text(value);
    if (typeof value === "number" || typeof value === "bigint") {
      if (!named && !this.#hasOwnRules) return value;
      const digits = literal ?? String(value);
      return (
        this.#underName(digits, named) ?? (this.#hasOwnRules && this.#isSecretNumber(digits) ? MARKER : value)
      );
    }
    if (typeof value !== "object" || value === null) return value;
    // On a server a result is not serialised yet, and a `URL` is still an object.
    const sent =
      value instanceof String ? String(value) : ((value as { toJSON?(): unknown }).toJSON?.() ?? value);
    if (sent !== value) {
      const redacted = this.value(sent, named);
      return redacted === sent ? value : redacted;
    }
    return Array.isArray(value) ? this.#list(value, named) : this.#record(value as Fields, undefined, named);
  }

  /** An object of the protocol's. Anything else in its place is taken as any value. */
  fields(value: unknown, members: Members): unknown {
    return isRecord(value) && !value.toJSON ? this.#record(value, members) : this.value(value);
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
    if (text.length < SHORTEST_SECRET && !this.#hasOwnRules && !/[:=%>,]/.test(text)) return text;
    if (this.#depth === MAX_DEPTH) return this.#matches(this.#withoutKeys(text));
    if (LIKE_BASE64.test(text)) {
      // A pattern could match in an image by chance, and would ruin it.
      if (isBinary(text) && toBase64(text)) return text;
      const encoded = inBase64(text, "", this.#inner);
      if (encoded !== text) return encoded;
    }
    this.#visitor ??= {
      rules: this.#rules,
      string: this.#inner,
      isSecretNumber: this.#hasOwnRules ? (literal) => this.#isSecretNumber(literal) : undefined,
      found: (value, kind) => this.#noteFound(value, kind),
    };
    const named = mapNotation(this.#inColumns(this.#withoutKeys(text)), this.#visitor);
    const inParts = inUrlParts(named, this.#inner);
    return inBase64Runs(this.#matches(inParts), this.#inner);
  }

  readonly #inner = (text: string): string => {
    this.#depth++;
    const redacted = this.text(text);
    this.#depth--;
    return redacted;
  };

  /** An item may be named by the one before it, as in `["--token", "…"]`, or be a line of a private key. */
  #list(list: unknown[], named: Named | undefined, labels?: unknown): unknown[] {
    const [first] = list;
    // Pairs, such as headers, have a name at the start of each row.
    const hasHeader = !labels && isHeader(first) && !(first.length === 2 && namedBy(this.#rules, first[0]));
    const header = hasHeader ? first : labels;
    const columns =
      Array.isArray(first) && isHeader(header) && !named
        ? header.map((label) => namedBy(this.#rules, label))
        : [];
    const isTable = columns.some(Boolean);
    let isInKey = false;
    return mapShared(list, (item, index) => {
      if (isTable && Array.isArray(item) && item !== header)
        return mapShared(item, (cell, column) => this.value(cell, columns[column], literalAt(item, column)));
      const previous = list[index - 1];
      if (typeof item !== "string" || typeof previous !== "string" || named?.kind === "listed")
        return this.value(item, named, literalAt(list, index));
      isInKey = (isInKey || (this.#rules.hasDefaults && STARTS_KEY.test(previous))) && PEM_LINE.test(item);
      const form = previous.startsWith("-") ? "literal" : list.length === 2 ? "loose" : "next";
      return isInKey
        ? MARKER
        : (this.#underName(item, namedBy(this.#rules, previous), form) ?? this.value(item, named));
    });
  }

  #record(record: Fields, members: Members | undefined, outer?: Named): Fields {
    let renamed: Map<string, string> | undefined;
    const mapped = mapMembers(record, (value, key) => {
      if (members && Object.hasOwn(members, key)) return members[key]?.(value, this, record);
      const name = this.text(key);
      if (name !== key) renamed = (renamed ?? new Map()).set(key, name);
      const named =
        outer?.kind === "listed"
          ? outer
          : (namedBy(this.#rules, key) ??
            (HOLDS_VALUE.test(key) ? (nameInRecord(record, this.#rules) ?? outer) : undefined));
      if (!Array.isArray(value) || !Array.isArray(value[0]))
        return this.value(value, named, literalAt(record, key));
      return this.#list(
        value,
        named,
        record[LABEL_MEMBERS.find((each) => each !== key && each in record) ?? ""],
      );
    });
    return renamed ? withKeys(mapped, renamed) : mapped;
  }

  /** The value less its secret, or `undefined` if its name doesn't make it one. */
  #underName(value: string, named: Named | undefined, form: Form = "literal"): string | undefined {
    const start = named && value !== "" ? secretStart(named, value, form) : undefined;
    if (!named || start === undefined) return undefined;
    this.#noteFound(value.slice(start), named.kind);
    return value.slice(0, start) + MARKER;
  }

  /** Private keys go first. After `NAME=` the first word of one would go alone, and the rest would then be no key. */
  #withoutKeys(text: string): string {
    const keys = this.#rules.hasDefaults ? privateKeysIn(text) : [];
    return keys.length === 0 ? text : mark(text, keys);
  }

  #inColumns(text: string): string {
    const { kindOf, hasListedNames } = this.#rules;
    if (!/[\n[]/.test(text) || !(hasListedNames || HAS_KEYWORD.test(text))) return text;
    const cells = [...secretsInColumns(text, kindOf), ...secretsInRows(text, kindOf)];
    for (const [span, kind] of cells) this.#noteFound(text.slice(...span), kind);
    return mark(
      text,
      cells.map(([span]) => span),
    );
  }

  #matches(text: string): string {
    const { hasDefaults, patterns } = this.#rules;
    let spans: Span[] = this.#copies?.spansIn(text) ?? [];
    if (hasDefaults) spans = spans.concat(wellKnownIn(text, (value) => this.#noteFound(value, "secret")));
    for (const pattern of patterns)
      for (const { 0: match, index } of matchesIn(text, pattern))
        if (match !== "") spans.push([index, index + match.length]);
    return spans.length === 0 ? text : mark(text, spans);
  }

  /** Whether there is more to look for than the well-known formats, which no number or short text has. */
  get #hasOwnRules(): boolean {
    return this.#rules.patterns.length > 0 || this.#copies !== undefined;
  }

  #isSecretNumber(literal: string): boolean {
    return this.#matches(literal) !== literal;
  }

  #noteFound(value: string, kind: Kind): void {
    // To take out the key "password" for a password that is that word would tell what it is.
    const isName = kind === "listed" ? this.#rules.kindOf(value) === kind : isCommonWord(value);
    if (isName) return;
    this.found ??= new Copies(this.#shortest);
    this.found.add(value);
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
