// A value after `name:` or `name=`, in a file of settings, a log, a URL or source code.
import {
  AFTER_NAME,
  before,
  blockScalar,
  type Candidate,
  EMPHASIS,
  LINE,
  type NameAt,
  nearValue,
  phraseAt,
  QUOTE,
  quoted,
  taking,
  WORDS,
  wordAt,
} from "./candidates.js";
import { endOfQuoted, matchAt } from "./scan.js";

const ASSIGNMENT = new RegExp(
  String.raw`${AFTER_NAME}[ \t]{0,40}(?:=>|:=|:(?![:/])|=(?![=~]))(?:\*{1,2}(?= ))?[ \t]*`,
  "y",
);
/** What code has before a string: a type, a conversion, or the variable that the string is a fallback for. */
const BEFORE_STRING =
  /(?:[\w.<>[\]&|? ]{1,40}= ?)?(?:[bru@]|(?:new )?(?:\[\]byte|[\w.:]{0,30}(?:Secret\w{0,9}|(?:Buffer\.|String::)from))\()?(?=["'])|[^\r\n,;]{1,80}? (?:\|\||\?\?|or) (?=["'])/y;
const BLOCK_HEADER = /[|>][+-]?\d?[ \t]*\r?\n/y;
const JSON_SCALAR = /(?:true|false|null|-?\d[\d.eE+-]{0,300})(?=[\s,\]}]|$)/y;
/** The white space before a word that has the next line to itself. */
const TO_NEXT_LINE = /\s{1,8}(?=\S{1,300}[ \t]{0,40}(?:[\r\n]|$))/y;

/** The index after the `:` or `=` that follows a name, if one does. */
export function afterAssignment(text: string, { end }: NameAt): number | undefined {
  const sign = matchAt(ASSIGNMENT, text, end);
  return sign === undefined ? undefined : end + sign.length;
}

/** What may be the value that starts at `from`, the likeliest first. */
export function assignedValues(text: string, at: NameAt, from: number): (Candidate | undefined)[] {
  const header = matchAt(BLOCK_HEADER, text, from);
  if (header) return [blockScalar(text, from + header.length)];
  const [lead, sign, quote] = [
    before(text, at.start, 3),
    text.slice(at.end, from),
    matchAt(QUOTE, text, from),
  ];
  const inPairs = /[?&]$/.test(lead) ? WORDS.inQuery : WORDS.inPairs;
  const scheme = matchAt(/(?:bearer|basic|token|apikey|bot|ssws) (?=\S)/iy, text, from) ?? "";
  if (at.kind === "listed") {
    const start = from + (quote?.length ?? 0);
    if (quote) return [{ span: [start, endOfQuoted(text, start, quote)], form: "literal" }];
    if (!sign.includes("=")) return [taking(from, matchAt(LINE, text, from) ?? "", "literal")];
    return [taking(from, scheme + (matchAt(inPairs, text, from + scheme.length) ?? ""), "literal")];
  }
  // The branches of `a ? "token" : b`, and the parts of an address or an ARN.
  if (/\? ["']?$/.test(lead) || (sign === ":" && /[:/]$/.test(lead))) return [];
  // A test's verdict, as in "PASS: TestLogin2".
  if (at.name === "PASS" && sign.startsWith(":")) return [];
  // A default, as in `${DB_PASSWORD:-…}`.
  if (lead.endsWith("${")) {
    const [, dash = "", fallback = ""] = /^(-?)([^\s}?]*)\}/.exec(text.slice(from, from + 200)) ?? [];
    return [taking(from + dash.length, fallback, "literal")];
  }
  // Minified JSON goes on with no space after a value.
  const scalar = sign.startsWith('"') ? matchAt(JSON_SCALAR, text, from) : undefined;
  if (scalar) return [taking(from, scalar, "literal")];
  const lineBreak = matchAt(TO_NEXT_LINE, text, from) ?? "";
  if (lineBreak || matchAt(EMPHASIS, text, from)) return [nearValue(text, from + lineBreak.length)];
  const code = quote ? "" : matchAt(BEFORE_STRING, text, from);
  if (code !== undefined) return [quoted(text, from + code.length, "literal")];

  const value = wordAt(text, from, sign === "=" ? inPairs : WORDS.plain);
  if (scheme) return [taking(from, scheme + wordAt(text, from + scheme.length), "bare")];
  // Only an indent, a list's or a diff's mark, a line's number or a comment's sign stands before the name.
  const startsLine = /(?:^|\n)[\s\d:→|*#+-]*$/.test(before(text, at.start));
  // After `NAME=value` a command may follow, which a passphrase of small letters alone is seldom like.
  const phrase = startsLine && /pass(?!wd)/i.test(at.name) ? phraseAt(text, from) : undefined;
  const isPhrase =
    phrase && (sign.includes(":") || /^[a-z]+(?: [a-z]+){2,}$/.test(text.slice(...phrase.span)));
  const rest = text.slice(from + value.length, from + value.length + 80);
  return [
    isPhrase ? phrase : undefined,
    taking(from, value, formOfWord(value, { name: at.name, lead, sign, rest, startsLine })),
  ];
}

/** What stands round a word with no quotes: `lead` before the name, `sign` between the two, and `rest` after the word. */
interface Surroundings {
  name: string;
  lead: string;
  sign: string;
  rest: string;
  startsLine: boolean;
}

function formOfWord(value: string, { name, lead, sign, rest, startsLine }: Surroundings): Candidate["form"] {
  const isVariable = /^[A-Z\d_]+$/.test(name);
  const isCall = /^[\w.]+[([](?:$|["']|\w*[)\]]$)|^process\.env/.test(value);
  if (
    sign === "=" &&
    !isCall &&
    (isVariable || name.startsWith("-") || /[?&;]$/.test(lead) || (startsLine && name.includes(".")))
  )
    return "setting";
  if (sign === ":") return "loose";
  if (!/^[a-z_]+$/i.test(value)) return "bare";
  // A plain word is a password in a file of settings or in a log, and a variable or a sentence's first word elsewhere.
  const endsLine = /^[ \t]*(?:$|[\r\n]| #)/.test(rest);
  if (sign === "=") return endsLine || rest[0] === " " ? "bare" : "loose";
  if (!startsLine || !endsLine) return "loose";
  if (!sign.includes("=")) return isVariable ? "setting" : "bare";
  return /[ \t]$/.test(lead) || name.includes(".") ? "loose" : "bare";
}
