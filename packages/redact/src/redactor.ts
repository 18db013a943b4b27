// Walks the values and texts of one message, and applies every rule to them. A value may be a secret because
// of its name (a key, a column label or the previous list item), its format, or a user's pattern.

import { literalAt, mapMembers, mapShared, rememberLiteral, toBase64 } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { FoundSecrets } from "./copies.js";
import { PEM_LINE, STARTS_KEY } from "./credential-patterns.js";
import { isBinary, redactBase64, redactBase64Runs, redactUrlParts } from "./encodings.js";
import { privateKeysIn, wellKnownIn } from "./formats.js";
import { isHeader, LABEL_MEMBERS, secretsInJsonTables } from "./json-tables.js";
import { MARKER, replaceWithMarker, type SecretSpan } from "./marker.js";
import { type NamedValueVisitor, redactNamedValues } from "./named-values.js";
import { HAS_KEYWORD, type SecretNameKind } from "./names.js";
import type { RedactionRules } from "./options.js";
import { asSecretName, HOLDS_VALUE, nameInRecord } from "./records.js";
import { matchesIn } from "./scan.js";
import { secretsInTextTables } from "./text-tables.js";
import { isCommonWord, type SecretName, secretStart, type ValueSyntax } from "./values.js";

/**
 * How to redact each member that the protocol defines for an object. The keys of these members are never
 * redacted.
 */
export type MemberRedactors = Readonly<
  Record<string, (value: unknown, redactor: Redactor, holder: RedactableObject) => unknown>
>;

type RedactableObject = Record<string, unknown>;

/** How many nested encodings are decoded: JSON in a JSON string in base64, and so on. */
const MAX_DEPTH = 8;
/**
 * By the built-in rules, a shorter text can hold a secret only if it has a separator after a name, or a
 * percent escape.
 */
const SHORTEST_SECRET = 16;
/** Base64 data that is shorter than this is also checked as it stands, without decoding. */
const MAX_KEY_AS_BASE64 = 256;
const LIKE_BASE64 = /^[\w+/-]{16}/;

/**
 * Calls `redact` with a new `Redactor`. If that pass finds secrets by their name or context, a second pass
 * redacts their copies. `shortest` is the minimum length of a secret whose copies are searched for.
 */
export function redactWithCopies<T>(
  rules: RedactionRules,
  value: T,
  redact: (value: T, redactor: Redactor) => T,
  shortest?: number,
): T {
  const first = new Redactor(rules, { shortest });
  const redacted = redact(value, first);
  return first.found?.size ? redact(redacted, new Redactor(rules, { copies: first.found })) : redacted;
}

/**
 * One pass of redaction over the texts and JSON values of a message. A value without a secret is returned as
 * the same object.
 */
export class Redactor {
  /** The secrets that this pass has found by their name or context. */
  found: FoundSecrets | undefined;
  readonly #rules: RedactionRules;
  /** In a second pass, the secrets that the first pass found. */
  readonly #copies: FoundSecrets | undefined;
  readonly #shortest: number | undefined;
  #visitor: NamedValueVisitor | undefined;
  #depth = 0;

  constructor(rules: RedactionRules, { copies, shortest }: { copies?: FoundSecrets; shortest?: number }) {
    this.#rules = rules;
    this.#copies = copies;
    this.#shortest = shortest;
  }

  /**
   * Redacts any JSON value. `named` is the value's name, if that suggests a secret. `literal` has the
   * original digits of a number that a double can't hold.
   */
  value(value: unknown, named?: SecretName, literal?: string): unknown {
    if (typeof value === "string") return this.#redactByName(value, named) ?? this.text(value);
    if (typeof value === "number" || typeof value === "bigint") {
      if (!named && !this.#hasPatternsOrCopies) return value;
      const digits = literal ?? String(value);
      return (
        this.#redactByName(digits, named) ??
        (this.#hasPatternsOrCopies && this.#isSecretNumber(digits) ? MARKER : value)
      );
    }
    if (typeof value !== "object" || value === null) return value;
    // On a server the result has not been serialised yet, so an object such as a `URL` is checked in the form
    // in which it will be sent.
    const sent =
      value instanceof String ? String(value) : ((value as { toJSON?(): unknown }).toJSON?.() ?? value);
    if (sent !== value) {
      const redacted = this.value(sent, named);
      return redacted === sent ? value : redacted;
    }
    return Array.isArray(value)
      ? this.#list(value, named)
      : this.#record(value as RedactableObject, undefined, named);
  }

  /**
   * Redacts an object that the protocol defines, using `members` for its known members. If the value is not a
   * plain object, it is redacted like any other.
   */
  fields(value: unknown, members: MemberRedactors): unknown {
    return isRecord(value) && !value.toJSON ? this.#record(value, members) : this.value(value);
  }

  /** Redacts the base64 `data` or `blob` of a block, if it encodes text. */
  payload(base64: unknown, mimeType: unknown): unknown {
    if (typeof base64 !== "string") return this.value(base64);
    if (isBinary(base64)) return base64;
    // Data that is not standard base64 is redacted as ordinary text.
    if (toBase64(base64) !== base64) return this.text(base64);
    // Some API keys happen to be valid base64 themselves.
    if (base64.length < MAX_KEY_AS_BASE64 && this.#redactMatches(base64) !== base64) return btoa(MARKER);
    return redactBase64(base64, typeof mimeType === "string" ? mimeType : "", this.#redactDecoded);
  }

  /** Redacts a text, including the JSON strings, percent-encoding and base64 inside it. */
  text(text: string): string {
    if (text.length < SHORTEST_SECRET && !this.#hasPatternsOrCopies && !/[:=%>,]/.test(text)) return text;
    if (this.#depth === MAX_DEPTH) return this.#redactMatches(this.#withoutPrivateKeys(text));
    if (LIKE_BASE64.test(text)) {
      // A pattern could match by chance in the base64 of an image, and would corrupt it.
      if (isBinary(text) && toBase64(text)) return text;
      const encoded = redactBase64(text, "", this.#redactDecoded);
      if (encoded !== text) return encoded;
    }
    this.#visitor ??= {
      rules: this.#rules,
      string: this.#redactDecoded,
      isSecretNumber: this.#hasPatternsOrCopies ? (literal) => this.#isSecretNumber(literal) : undefined,
      found: (value, kind) => this.#noteFound(value, kind),
    };
    const named = redactNamedValues(this.#redactTables(this.#withoutPrivateKeys(text)), this.#visitor);
    const inParts = redactUrlParts(named, this.#redactDecoded);
    return redactBase64Runs(this.#redactMatches(inParts), this.#redactDecoded);
  }

  /** Redacts a text that was decoded from another text, and counts it toward `MAX_DEPTH`. */
  readonly #redactDecoded = (text: string): string => {
    this.#depth++;
    const redacted = this.text(text);
    this.#depth--;
    return redacted;
  };

  /**
   * Redacts an array. An item may be named by the item before it, as in `["--token", "…"]`, or be a line of a
   * private key. An array of rows may be a table, whose column labels are its first row or `labels`.
   */
  #list(list: unknown[], named: SecretName | undefined, labels?: unknown): unknown[] {
    const [first] = list;
    // In a list of pairs, such as HTTP headers, each row starts with its own name, so the first row is not a
    // table's header.
    const hasHeader =
      !labels && isHeader(first) && !(first.length === 2 && asSecretName(this.#rules, first[0]));
    const header = hasHeader ? first : labels;
    const columns =
      Array.isArray(first) && isHeader(header) && !named
        ? header.map((label) => asSecretName(this.#rules, label))
        : [];
    const isTable = columns.some(Boolean);
    let isInKey = false;
    return mapShared(list, (item, index) => {
      if (isTable && Array.isArray(item) && item !== header)
        return mapShared(item, (cell, column) => this.value(cell, columns[column], literalAt(item, column)));
      const previous = list[index - 1];
      if (typeof item !== "string" || typeof previous !== "string" || named?.kind === "listed")
        return this.value(item, named, literalAt(list, index));
      isInKey =
        (isInKey || (this.#rules.usesBuiltInRules && STARTS_KEY.test(previous))) && PEM_LINE.test(item);
      // How surely the item is the value of the previous one: most after a flag, less in a pair, and least in
      // a longer list, where it may be just another name.
      const syntax = previous.startsWith("-") ? "literal" : list.length === 2 ? "loose" : "next";
      return isInKey
        ? MARKER
        : (this.#redactByName(item, asSecretName(this.#rules, previous), syntax) ?? this.value(item, named));
    });
  }

  #record(
    record: RedactableObject,
    members: MemberRedactors | undefined,
    outer?: SecretName,
  ): RedactableObject {
    let renamed: Map<string, string> | undefined;
    const mapped = mapMembers(record, (value, key) => {
      if (members && Object.hasOwn(members, key)) return members[key]?.(value, this, record);
      const name = this.text(key);
      if (name !== key) renamed = (renamed ?? new Map()).set(key, name);
      // Everything under a name that the user has listed in `keys` is secret. Any other outer name passes
      // only to a member such as `value`.
      const named =
        outer?.kind === "listed"
          ? outer
          : (asSecretName(this.#rules, key) ??
            (HOLDS_VALUE.test(key) ? (nameInRecord(record, this.#rules) ?? outer) : undefined));
      // A list of rows may be a table whose labels are in a sibling member, such as `columns`.
      if (!Array.isArray(value) || !Array.isArray(value[0]))
        return this.value(value, named, literalAt(record, key));
      return this.#list(
        value,
        named,
        record[LABEL_MEMBERS.find((each) => each !== key && each in record) ?? ""],
      );
    });
    return renamed ? withRenamedKeys(mapped, renamed) : mapped;
  }

  /** Returns the value with its secret replaced, or `undefined` if its name doesn't make it a secret. */
  #redactByName(
    value: string,
    named: SecretName | undefined,
    syntax: ValueSyntax = "literal",
  ): string | undefined {
    const start = named && value !== "" ? secretStart(named, value, syntax) : undefined;
    if (!named || start === undefined) return undefined;
    this.#noteFound(value.slice(start), named.kind);
    return value.slice(0, start) + MARKER;
  }

  /**
   * Private keys are redacted before the other rules run. After `NAME=`, those would remove only the first
   * word of a key, and the rest would no longer be recognised.
   */
  #withoutPrivateKeys(text: string): string {
    const keys = this.#rules.usesBuiltInRules ? privateKeysIn(text) : [];
    return keys.length === 0 ? text : replaceWithMarker(text, keys);
  }

  #redactTables(text: string): string {
    const { kindOf, hasListedNames } = this.#rules;
    if (!/[\n[]/.test(text) || !(hasListedNames || HAS_KEYWORD.test(text))) return text;
    const cells = [...secretsInTextTables(text, kindOf), ...secretsInJsonTables(text, kindOf)];
    for (const [span, kind] of cells) this.#noteFound(text.slice(...span), kind);
    return replaceWithMarker(
      text,
      cells.map(([span]) => span),
    );
  }

  /** Redacts what needs no name: copies of known secrets, well-known formats and the user's patterns. */
  #redactMatches(text: string): string {
    const { usesBuiltInRules, patterns } = this.#rules;
    let spans: SecretSpan[] = this.#copies?.spansIn(text) ?? [];
    if (usesBuiltInRules)
      spans = spans.concat(wellKnownIn(text, (value) => this.#noteFound(value, "secret")));
    for (const pattern of patterns)
      for (const { 0: match, index } of matchesIn(text, pattern))
        if (match !== "") spans.push([index, index + match.length]);
    return spans.length === 0 ? text : replaceWithMarker(text, spans);
  }

  /**
   * Whether there are user patterns or known secrets to search for. Unlike the built-in formats, those can
   * match a number or a short text.
   */
  get #hasPatternsOrCopies(): boolean {
    return this.#rules.patterns.length > 0 || this.#copies !== undefined;
  }

  #isSecretNumber(literal: string): boolean {
    return this.#redactMatches(literal) !== literal;
  }

  /** Remembers a secret, so that the second pass redacts its copies. */
  #noteFound(value: string, kind: SecretNameKind): void {
    // Copies of a name or a common word are left alone. If a password is the word "password", redacting that
    // key too would reveal it.
    const isName = kind === "listed" ? this.#rules.kindOf(value) === kind : isCommonWord(value);
    if (isName) return;
    this.found ??= new FoundSecrets(this.#shortest);
    this.found.add(value);
  }
}

/**
 * Rebuilds an object with its redacted keys. Keys that have become equal are numbered, so that no member is
 * lost.
 */
function withRenamedKeys(record: RedactableObject, renamed: Map<string, string>): RedactableObject {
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
