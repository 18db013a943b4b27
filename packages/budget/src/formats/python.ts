// Finds lists, tuples and dicts as Python's `repr` and `pprint` write them, and converts them to JSON for jq,
// which the remarks (warnings to the model) call ".". SQL servers in Python return their rows in this form.
// https://docs.python.org/3/reference/lexical_analysis.html#literals

import { tryOr } from "@toolpipe/core/internal";
import { convertedPart } from "./values/converted-part.js";
import { wholeFormat } from "./whole-text.js";

const MAX_DEPTH = 200;
/**
 * Consecutive lists are read as one array of records only from this many on. A few lists are separate values,
 * which become parts only if each has its own block.
 */
const MIN_LISTS = 50;
const STRING = /[bu]?(?:'[^'\\\n]*(?:\\.[^'\\\n]*)*'|"[^"\\\n]*(?:\\.[^"\\\n]*)*")/y;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?(?![\w.])/y;
const NAME = /-?[A-Za-z_][\w.]*/y;
const KEYWORD = /[A-Za-z_]\w*=/y;
/** Matches an object that has no literal form, such as `<State.OPEN: 1>`. */
const ANGLED = /<[A-Za-z_][^<>\n]{0,300}>/y;
const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|(.))/gs;
const ESCAPED: Record<string, string> = { n: "\n", r: "\r", t: "\t", "\\": "\\", "'": "'", '"': '"' };
const CONSTANTS = new Map(Object.entries({ True: "true", False: "false", None: "null" }));
const CLOSERS: Record<string, string> = { "[": "]", "(": ")", "{": "}" };

const REMARKS = {
  tuple: "Python's tuples and sets are arrays in . .",
  key: "A dict's keys that are no strings are written as strings in . .",
  date: "Python's dates and times are strings in . , as ISO 8601 writes them.",
  infinite: "Python's nan and inf are null in . .",
  object: "Bytes, and objects that JSON has no value for, are strings in . , as Python writes them.",
};

export const findPython = wholeFormat({
  opening:
    /(?<=^|^[\p{L}][\p{L}\d ()]{0,60}: )(?:[[(]\s*(?:[[({'"\d-]|None|True|False|[\w.]+\()|\{\s*['"\d(])/mu,
  read({ text }, body) {
    const reader = new ReprReader(text.slice(body.start, body.end));
    const values = tryOr(() => reader.values(), []);
    const [first] = values;
    if (first === undefined || (values.length > 1 && values.length < MIN_LISTS && text[body.start] === "["))
      return undefined;
    const part = convertedPart(body, values.length > 1 ? `[${values}]` : first, {
      subject: values.length > 1 ? "the array of its Python values" : "its Python value",
      remarks: [...reader.remarks].map((text) => ({ text })),
      isLikeRecord: (line) => /^\s*[[({]\s*[[({'"\d]/.test(line),
    });
    return { parts: [part] };
  },
});

/** Converts Python values to JSON text. It throws on anything that `repr` would not write. */
class ReprReader {
  readonly remarks = new Set<string>();
  readonly #text: string;
  #at = 0;

  constructor(text: string) {
    this.#text = text;
  }

  /** Returns the JSON of each top-level value. Each must be a list, tuple, dict or set that starts a line. */
  values(): string[] {
    const values: string[] = [];
    while (this.#next() !== "") {
      if (!(this.#next() in CLOSERS) || (values.length > 0 && this.#text[this.#at - 1] !== "\n"))
        this.#fail();
      values.push(this.#value(0));
    }
    return values;
  }

  #fail(): never {
    throw new SyntaxError("This is no Python value");
  }

  /** Skips white space, and returns the next character without consuming it. */
  #next(): string {
    while (this.#text.charCodeAt(this.#at) <= 32) this.#at++;
    return this.#text.charAt(this.#at);
  }

  #take(pattern: RegExp): string | undefined {
    const start = this.#at;
    pattern.lastIndex = start;
    if (!pattern.test(this.#text)) return undefined;
    this.#at = pattern.lastIndex;
    return this.#text.slice(start, this.#at);
  }

  /** Records the remark (a warning to the model) on a lossy conversion, and returns `json`. */
  #remarking(kind: keyof typeof REMARKS, json: string): string {
    this.remarks.add(REMARKS[kind]);
    return json;
  }

  #value(depth: number): string {
    const opener = this.#next();
    if (depth > MAX_DEPTH) this.#fail();
    if (opener === "[") return `[${this.#members(() => this.#value(depth + 1))}]`;
    if (opener === "(") return this.#remarking("tuple", `[${this.#members(() => this.#value(depth + 1))}]`);
    if (opener === "{") return this.#dictOrSet(depth + 1);
    return this.#string() ?? this.#take(NUMBER) ?? this.#named(depth + 1);
  }

  /** Reads the comma-separated members from an opening bracket to its closing bracket. */
  #members(read: () => string): string[] {
    const closer = CLOSERS[this.#text[this.#at++] as string];
    const members: string[] = [];
    while (this.#next() !== closer) {
      members.push(read());
      if (this.#next() === ",") this.#at++;
      else if (this.#next() !== closer) this.#fail();
    }
    this.#at++;
    return members;
  }

  #dictOrSet(depth: number): string {
    const keys: string[] = [];
    let hasOtherKeys = false;
    const members = this.#members(() => {
      const key = this.#value(depth);
      if (this.#next() !== ":") return key;
      this.#at++;
      hasOtherKeys ||= key[0] !== '"';
      keys.push(key[0] === '"' ? key : this.#remarking("key", JSON.stringify(key)));
      return `${keys.at(-1)}:${this.#value(depth)}`;
    });
    if (keys.length === 0 && members.length > 0) return this.#remarking("tuple", `[${members}]`);
    // Fail on a mix of set and dict members, and on keys such as 1 and '1', which would be the same key in
    // JSON.
    if (keys.length < members.length || (hasOtherKeys && new Set(keys).size < keys.length)) this.#fail();
    return `{${members}}`;
  }

  #string(): string | undefined {
    let written = this.#take(STRING);
    if (written === undefined) return undefined;
    if (written[0] === "b") return this.#remarking("object", JSON.stringify(written));
    let value = "";
    // `pprint` writes a long string as several, each on a line of its own.
    for (; written !== undefined; written = this.#next() === "" ? undefined : this.#take(STRING)) {
      const inner = written.slice(written[0] === "u" ? 2 : 1, -1);
      value += inner.includes("\\") ? inner.replace(ESCAPE, characterOf) : inner;
    }
    return JSON.stringify(value);
  }

  /** Reads a constant such as `None`, or a constructor call such as `Decimal('1.5')`. */
  #named(depth: number): string {
    const start = this.#at;
    const name = this.#take(NAME) ?? this.#take(ANGLED) ?? this.#fail();
    const asWritten = (): string =>
      this.#remarking("object", JSON.stringify(this.#text.slice(start, this.#at)));
    if (this.#text[this.#at] !== "(") {
      if (/^-?(?:nan|inf)$/.test(name)) return this.#remarking("infinite", "null");
      return CONSTANTS.get(name) ?? (name[0] === "<" ? asWritten() : this.#fail());
    }
    const named = new Map<string, string>();
    const given = this.#members(() => {
      const keyword = this.#take(KEYWORD)?.slice(0, -1);
      // A time zone becomes its offset from UTC in seconds, for `isoTime`.
      const value = this.#take(UTC) ? "0" : (this.#zone() ?? this.#value(depth));
      if (keyword !== undefined) named.set(keyword, value);
      return keyword === undefined ? value : "";
    }).filter(Boolean);
    const time = isoTime(name, given, named.get("tzinfo"));
    if (time) return this.#remarking("date", `"${time}"`);
    const [only = ""] = given.length === 1 && named.size === 0 ? given : [];
    if (/(?:^|\.)Decimal$/.test(name) && QUOTED_NUMBER.test(only)) return only.slice(1, -1);
    if (only && WRAPPERS.test(name)) return only;
    // A call with only keyword arguments is a named tuple or a data class, and becomes an object.
    return given.length === 0 && named.size > 0 && !name.startsWith("datetime.")
      ? `{${[...named].map(([key, value]) => `"${key}":${value}`)}}`
      : asWritten();
  }

  /** Reads a fixed-offset time zone, and returns the seconds by which it is ahead of UTC. */
  #zone(): string | undefined {
    const zone = this.#take(FIXED_ZONE);
    const amount = (unit: string): number => Number(zone?.split(`${unit}=`)[1]?.split(/[,)]/)[0] ?? 0);
    return zone && String(amount("days") * 86_400 + amount("seconds"));
  }
}

const UTC = /datetime\.(?:timezone\.utc|UTC)\b|<UTC>|tzutc\(\)|zoneinfo\.ZoneInfo\(key='(?:Etc\/)?UTC'\)/y;
const FIXED_ZONE = /datetime\.timezone\(datetime\.timedelta\((?:days=-1, )?seconds=\d+\)(?:, '\w+')?\)/y;
const QUOTED_NUMBER = new RegExp(`^"${NUMBER.source}"$`);
/** Matches the classes whose single argument is their whole value. */
const WRAPPERS =
  /(?:^|\.)(?:UUID|ObjectId|\w*Path|IPv[46]Address|OrderedDict|RealDictRow|frozenset|(?:u?int|float)\d+|str_)$/;

function characterOf(written: string, x?: string, u?: string, wide?: string, letter = ""): string {
  const code = x ?? u ?? wide;
  return code ? String.fromCodePoint(Number.parseInt(code, 16)) : (ESCAPED[letter] ?? written);
}

/**
 * Formats a `datetime`, `date` or `time` call as ISO 8601. Returns `undefined` for any other call, or if the
 * time zone has no fixed offset.
 */
function isoTime(name: string, given: string[], zone = ""): string | undefined {
  const kind = /^datetime\.(datetime|date|time)$/.exec(name)?.[1];
  if (!kind || !/^-?\d*$/.test(zone) || Number(zone) % 60 !== 0 || !/^[\d,]+$/.test(given.join()))
    return undefined;
  const padded = (value: unknown = 0, length = 2): string => String(value).padStart(length, "0");
  const date = `${padded(given[0], 4)}-${padded(given[1])}-${padded(given[2])}`;
  const [hours, minutes, seconds, micros] = given.slice(kind === "time" ? 0 : 3);
  const ahead = Math.abs(Number(zone)) / 60;
  const offset =
    zone && `${zone[0] === "-" ? "-" : "+"}${padded(Math.floor(ahead / 60))}:${padded(ahead % 60)}`;
  const time = `${padded(hours)}:${padded(minutes)}:${padded(seconds)}${micros ? `.${padded(micros, 6)}` : ""}${offset}`;
  return kind === "date" ? date : kind === "time" ? time : `${date}T${time}`;
}
