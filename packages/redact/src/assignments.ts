// Finds the value in an assignment: the text after a name and a `:` or `=`, in a configuration file, a log, a
// URL or source code. The scanner in `named-values.ts` calls this for each name that suggests a secret, and
// `values.ts` then decides whether a candidate really is one. A candidate's syntax says how surely it is the
// name's value: from "setting" (`NAME=value`), through "literal" (a string) and "bare" (an unquoted word), to
// "loose" (only near the name).

import {
  AFTER_NAME,
  blockScalar,
  candidateAt,
  EMPHASIS,
  LINE,
  nearValue,
  phraseAt,
  QUOTE,
  quoted,
  type SecretCandidate,
  type SecretNameInText,
  textBefore,
  WORDS,
  wordAt,
} from "./candidates.js";
import { endOfQuoted, matchAt } from "./scan.js";

const ASSIGNMENT = new RegExp(
  String.raw`${AFTER_NAME}[ \t]{0,40}(?:=>|:=|:(?![:/])|=(?![=~]))(?:\*{1,2}(?= ))?[ \t]*`,
  "y",
);
/**
 * What source code may have between the operator and a string literal: a type, a conversion, or the variable
 * for which the string is a fallback.
 */
const BEFORE_STRING =
  /(?:[\w.<>[\]&|? ]{1,40}= ?)?(?:[bru@]|(?:new )?(?:\[\]byte|[\w.:]{0,30}(?:Secret\w{0,9}|(?:Buffer\.|String::)from))\()?(?=["'])|[^\r\n,;]{1,80}? (?:\|\||\?\?|or) (?=["'])/y;
/** The `|` or `>` that starts a YAML block scalar. */
const BLOCK_HEADER = /[|>][+-]?\d?[ \t]*\r?\n/y;
const JSON_SCALAR = /(?:true|false|null|-?\d[\d.eE+-]{0,300})(?=[\s,\]}]|$)/y;
/** The white space before a word that is alone on the next line. */
const TO_NEXT_LINE = /\s{1,8}(?=\S{1,300}[ \t]{0,40}(?:[\r\n]|$))/y;

/** The index after the `:` or `=` that follows a name, or `undefined` if none follows. */
export function afterAssignment(text: string, { end }: SecretNameInText): number | undefined {
  const sign = matchAt(ASSIGNMENT, text, end);
  return sign === undefined ? undefined : end + sign.length;
}

/**
 * The candidates for the value that starts at `from` and is assigned to the name `at`, the likeliest first.
 */
export function assignedValues(
  text: string,
  at: SecretNameInText,
  from: number,
): (SecretCandidate | undefined)[] {
  const header = matchAt(BLOCK_HEADER, text, from);
  if (header) return [blockScalar(text, from + header.length)];
  const [lead, sign, quote] = [
    textBefore(text, at.start, 3),
    text.slice(at.end, from),
    matchAt(QUOTE, text, from),
  ];
  const wordPattern = /[?&]$/.test(lead) ? WORDS.inQuery : WORDS.inPairs;
  const scheme = matchAt(/(?:bearer|basic|token|apikey|bot|ssws) (?=\S)/iy, text, from) ?? "";
  // The user has listed this name in `keys`, so its whole value is taken, whatever it looks like.
  if (at.kind === "listed") {
    const start = from + (quote?.length ?? 0);
    if (quote) return [{ span: [start, endOfQuoted(text, start, quote)], syntax: "literal" }];
    if (!sign.includes("=")) return [candidateAt(from, matchAt(LINE, text, from) ?? "", "literal")];
    return [candidateAt(from, scheme + (matchAt(wordPattern, text, from + scheme.length) ?? ""), "literal")];
  }
  // These colons are not assignments: they are in a conditional expression, an address or an AWS ARN.
  if (/\? ["']?$/.test(lead) || (sign === ":" && /[:/]$/.test(lead))) return [];
  // A test runner's verdict, as in "PASS: TestLogin2".
  if (at.name === "PASS" && sign.startsWith(":")) return [];
  // The default value in a shell expansion, as in `${DB_PASSWORD:-…}`.
  if (lead.endsWith("${")) {
    const [, dash = "", fallback = ""] = /^(-?)([^\s}?]*)\}/.exec(text.slice(from, from + 200)) ?? [];
    return [candidateAt(from + dash.length, fallback, "literal")];
  }
  // Minified JSON has no space after a value, so reading a whole word would take too much.
  const scalar = sign.startsWith('"') ? matchAt(JSON_SCALAR, text, from) : undefined;
  if (scalar) return [candidateAt(from, scalar, "literal")];
  const lineBreak = matchAt(TO_NEXT_LINE, text, from) ?? "";
  if (lineBreak || matchAt(EMPHASIS, text, from)) return [nearValue(text, from + lineBreak.length)];
  const code = quote ? "" : matchAt(BEFORE_STRING, text, from);
  if (code !== undefined) return [quoted(text, from + code.length, "literal")];

  const value = wordAt(text, from, sign === "=" ? wordPattern : WORDS.plain);
  if (scheme) return [candidateAt(from, scheme + wordAt(text, from + scheme.length), "bare")];
  // The name starts its line if only an indent, a list or diff marker, a line number or a comment sign
  // precedes it.
  const startsLine = /(?:^|\n)[\s\d:→|*#+-]*$/.test(textBefore(text, at.start));
  // A passphrase may have spaces, but in a shell a command may follow `NAME=value`. So after `=`, several
  // words count as one value only if there are at least three, all in lower-case letters.
  const phrase = startsLine && /pass(?!wd)/i.test(at.name) ? phraseAt(text, from) : undefined;
  const isPhrase =
    phrase && (sign.includes(":") || /^[a-z]+(?: [a-z]+){2,}$/.test(text.slice(...phrase.span)));
  const rest = text.slice(from + value.length, from + value.length + 80);
  return [
    isPhrase ? phrase : undefined,
    candidateAt(from, value, syntaxOfWord(value, { name: at.name, lead, sign, rest, startsLine })),
  ];
}

/**
 * The text around an unquoted value: `lead` precedes the name, `sign` is the operator with its spaces, and
 * `rest` follows the value.
 */
interface UnquotedValueContext {
  name: string;
  lead: string;
  sign: string;
  rest: string;
  startsLine: boolean;
}

/**
 * Classifies an unquoted value by its context, which says how likely it is to be data and not code or prose.
 */
function syntaxOfWord(
  value: string,
  { name, lead, sign, rest, startsLine }: UnquotedValueContext,
): SecretCandidate["syntax"] {
  const isVariable = /^[A-Z\d_]+$/.test(name);
  const isCall = /^[\w.]+[([](?:$|["']|\w*[)\]]$)|^process\.env/.test(value);
  if (
    sign === "=" &&
    !isCall &&
    (isVariable || name.startsWith("-") || /[?&;]$/.test(lead) || (startsLine && name.includes(".")))
  )
    return "setting";
  // A colon with no space after it is seldom an assignment.
  if (sign === ":") return "loose";
  if (!/^[a-z_]+$/i.test(value)) return "bare";
  // A plain word may be a password in a configuration file or a log. Elsewhere it is a variable or the start
  // of a sentence.
  const endsLine = /^[ \t]*(?:$|[\r\n]| #)/.test(rest);
  if (sign === "=") return endsLine || rest[0] === " " ? "bare" : "loose";
  if (!startsLine || !endsLine) return "loose";
  if (!sign.includes("=")) return isVariable ? "setting" : "bare";
  // This is `name = word` on its own line. If it is indented or the name has a dot, it is probably code.
  return /[ \t]$/.test(lead) || name.includes(".") ? "loose" : "bare";
}
