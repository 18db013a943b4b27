// Records such as `{ name: "DB_PASSWORD", value: "…" }`, where the name of a value is the value of another member.
import { before, type NameAt } from "./candidates.js";
import type { Rules } from "./options.js";
import { matchAt } from "./scan.js";
import type { Named } from "./values.js";

const NAME_MEMBER =
  "(?:parameter|option|setting|config|key|var|variable|header|field)?[ _]?(?:name|key)|variable|header|field|label|setting";
export const HOLDS_NAME = new RegExp(`^(?:${NAME_MEMBER})$`, "i");
export const HOLDS_VALUE = /^(?:parameter|option|setting|config|current|default|string)?[ _]?value$/i;

/** What a record may say in place of a telling name. */
const MARKED_SECRET =
  /\b(?:type["']?: ?["'](?:secret|securestring|password|concealed)["']|(?:sensitive|(?:is_?)?secret|secured|masked)["']?: ?true)/i;
const UNNAMED: Named = { name: "", kind: "secret" };

export function namedBy(rules: Rules, name: unknown): Named | undefined {
  const kind = typeof name === "string" && rules.kindOf(name);
  return kind ? { name, kind } : undefined;
}

/** The name that a record in data has for its member `value`. */
export function nameInRecord(record: Record<string, unknown>, rules: Rules): Named | undefined {
  const members = Object.entries(record).filter(([, value]) => typeof value === "string" || value === true);
  const named = members.map(([key, value]) => HOLDS_NAME.test(key) && namedBy(rules, value)).find(Boolean);
  const isMark = ([key, value]: [string, unknown]): boolean =>
    MARKED_SECRET.test(`${key}:${value === true ? value : `"${String(value).slice(0, 20)}"`}`);
  return named || (rules.hasDefaults && members.some(isMark) ? UNNAMED : undefined);
}

const BEFORE_NAME = new RegExp(String.raw`(?:^|[^a-z])(?:${NAME_MEMBER})["']?\s*[:=>]\s*["']?[\w/]*$`, "i");
const NAME_AFTER_VALUE = new RegExp(`["'](?:${NAME_MEMBER})["']: ?["']([^"']{1,100})`, "i");
/** What ends a record, or starts the next. */
const END_OF_RECORD = /[{}]|\/>|\n[\s+-]*- |\bname\b["']?\s*[:=]/i;
const REST_OF_RECORD = /[^{}]{0,600}/y;
const MAX_RECORD = 300;

/** Follows such records through a text, in JSON, YAML or XML. */
export class RecordsInText {
  readonly #text: string;
  readonly #rules: Rules;
  /** The last name whose value may yet come. */
  #open: NameAt | undefined;

  constructor(text: string, rules: Rules) {
    this.#text = text;
    this.#rules = rules;
  }

  /** `assigned` is the index after the name's `:` or `=`. A record that starts there may have the value one level down. */
  noteName(at: NameAt, assigned: number | undefined): void {
    if (assigned === undefined) this.#open = BEFORE_NAME.test(before(this.#text, at.start)) ? at : this.#open;
    else if (/[{\r\n]/.test(this.#text.charAt(assigned))) this.#open = { ...at, end: assigned + 1 };
  }

  /** The name of the value that follows the word `value`, which stands between these indexes. */
  nameFor(start: number, end: number): Named | undefined {
    const [text, open] = [this.#text, this.#open];
    if (open && start - open.end < MAX_RECORD && !END_OF_RECORD.test(text.slice(open.end, start)))
      return open;
    if (!/^["']\s*:/.test(text.slice(end, end + 4))) return undefined;
    const [head, tail] = [before(text, start, MAX_RECORD), matchAt(REST_OF_RECORD, text, end) ?? ""];
    const members = head.slice(Math.max(head.lastIndexOf("{"), head.lastIndexOf("}")) + 1) + tail;
    const named = namedBy(this.#rules, NAME_AFTER_VALUE.exec(tail)?.[1]);
    return named ?? (this.#rules.hasDefaults && MARKED_SECRET.test(members) ? UNNAMED : undefined);
  }
}
