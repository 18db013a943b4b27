// Handles records such as `{ name: "DB_PASSWORD", value: "…" }`, where one member holds the name of the value
// that another member holds. It covers both parsed objects and records inside a text.

import { type SecretNameInText, textBefore } from "./candidates.js";
import type { RedactionRules } from "./options.js";
import { matchAt } from "./scan.js";
import type { SecretName } from "./values.js";

const NAME_MEMBER =
  "(?:parameter|option|setting|config|key|var|variable|header|field)?[ _]?(?:name|key)|variable|header|field|label|setting";
/** Matches the key of the member that holds a record's name. */
export const HOLDS_NAME = new RegExp(`^(?:${NAME_MEMBER})$`, "i");
/** Matches the key of the member that holds a record's value. */
export const HOLDS_VALUE = /^(?:parameter|option|setting|config|current|default|string)?[ _]?value$/i;

/** A type or a flag by which a record marks its value as secret, whatever its name is. */
const MARKED_SECRET =
  /\b(?:type["']?: ?["'](?:secret|securestring|password|concealed)["']|(?:sensitive|(?:is_?)?secret|secured|masked)["']?: ?true)/i;
/** The name for a value that its record marks as secret. */
const UNNAMED: SecretName = { name: "", kind: "secret" };

/** A name with its kind, or `undefined` if the name doesn't suggest a secret. */
export function asSecretName(rules: RedactionRules, name: unknown): SecretName | undefined {
  const kind = typeof name === "string" && rules.kindOf(name);
  return kind ? { name, kind } : undefined;
}

/** The secret name that a parsed record gives to its `value` member, if it gives one. */
export function nameInRecord(record: Record<string, unknown>, rules: RedactionRules): SecretName | undefined {
  const members = Object.entries(record).filter(([, value]) => typeof value === "string" || value === true);
  const named = members
    .map(([key, value]) => HOLDS_NAME.test(key) && asSecretName(rules, value))
    .find(Boolean);
  const isMark = ([key, value]: [string, unknown]): boolean =>
    MARKED_SECRET.test(`${key}:${value === true ? value : `"${String(value).slice(0, 20)}"`}`);
  return named || (rules.usesBuiltInRules && members.some(isMark) ? UNNAMED : undefined);
}

const BEFORE_NAME = new RegExp(String.raw`(?:^|[^a-z])(?:${NAME_MEMBER})["']?\s*[:=>]\s*["']?[\w/]*$`, "i");
const NAME_AFTER_VALUE = new RegExp(`["'](?:${NAME_MEMBER})["']: ?["']([^"']{1,100})`, "i");
/** Text that ends a record or starts the next one. */
const END_OF_RECORD = /[{}]|\/>|\n[\s+-]*- |\bname\b["']?\s*[:=]/i;
const REST_OF_RECORD = /[^{}]{0,600}/y;
/** The most characters between a record's name and its value. */
const MAX_RECORD = 300;

/** Pairs the names and values of such records while a JSON, YAML or XML text is scanned. */
export class RecordsInText {
  readonly #text: string;
  readonly #rules: RedactionRules;
  /** The latest secret name whose `value` member may still follow. */
  #pendingName: SecretNameInText | undefined;

  constructor(text: string, rules: RedactionRules) {
    this.#text = text;
    this.#rules = rules;
  }

  /**
   * Remembers a secret name if a `value` member may follow it. Either the name is the content of a `name`
   * member, or it is the key of a nested record. `assigned` is the index after the name's `:` or `=`, if it
   * has one.
   */
  noteName(at: SecretNameInText, assigned: number | undefined): void {
    if (assigned === undefined)
      this.#pendingName = BEFORE_NAME.test(textBefore(this.#text, at.start)) ? at : this.#pendingName;
    else if (/[{\r\n]/.test(this.#text.charAt(assigned))) this.#pendingName = { ...at, end: assigned + 1 };
  }

  /** The secret name, if any, of the record whose key `value` is between these indexes. */
  nameFor(start: number, end: number): SecretName | undefined {
    const [text, open] = [this.#text, this.#pendingName];
    if (open && start - open.end < MAX_RECORD && !END_OF_RECORD.test(text.slice(open.end, start)))
      return open;
    // In JSON, the name may also come after the value, or the record may be marked as secret.
    if (!/^["']\s*:/.test(text.slice(end, end + 4))) return undefined;
    const [head, tail] = [textBefore(text, start, MAX_RECORD), matchAt(REST_OF_RECORD, text, end) ?? ""];
    const members = head.slice(Math.max(head.lastIndexOf("{"), head.lastIndexOf("}")) + 1) + tail;
    const named = asSecretName(this.#rules, NAME_AFTER_VALUE.exec(tail)?.[1]);
    return named ?? (this.#rules.usesBuiltInRules && MARKED_SECRET.test(members) ? UNNAMED : undefined);
  }
}
