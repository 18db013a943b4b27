// Finds the value of a name that no `:` or `=` follows: in an XML element, a function call, a table cell, a
// command line or a sentence. `assignments.ts` handles the names that have one. To keep the time linear, each
// search from a name is bounded, unless the text that it reads is then redacted. A candidate's syntax says
// how surely it is the name's value: from "literal" (a string), through "bare" (an unquoted word) and "loose"
// (only near the name), to "next" (the next string of a list).

import { looksGenerated } from "./appearance.js";
import {
  AFTER_NAME,
  candidateAt,
  elementText,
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
import { matchAt } from "./scan.js";

const START_TAG = /(?: [^<>]{0,200})?>\s{0,80}(?:<!\[CDATA\[)?/y;
/**
 * An Apple property list has the name in a `<key>` element, and the value in the `<string>` element after it.
 */
const NEXT_ELEMENT = /<\/key>\s{0,80}<string>/y;
/**
 * What precedes a string literal that is a variable's fallback, or that a browser test types into a field.
 */
const BEFORE_LITERAL =
  /(?:["'] ?[)\]}]{1,3})?(?: (?:\|\||\?\?|(?<=[)\]] )or) |\.(?:fill|type|send_?[kK]eys)\()(?=["'])/y;
/**
 * The gap before the next string in a list or in a call's arguments, or before the next line of `redis-cli`
 * output.
 */
const NEXT_STRING = /["'](?:\s{0,40},\s{0,40}|\r?\n {0,9}\d{1,6}\) )(?=["'])/y;
const NEXT_CELL = new RegExp(String.raw`${AFTER_NAME}(?:[ \t]{0,80}[|│][ \t]{0,80}|[,;\t]| {2,80})`, "y");
/**
 * The few words that a sentence may have between the name and the value, as in "password for the router is".
 */
const WORDS_BETWEEN = new RegExp(
  String.raw`${AFTER_NAME}(?:(?: [\w@./'"()-]{1,40}){0,6}?(?: (?:is|was|to|lautet)(?: now| still)?:?|:)\s{1,8}| )`,
  "y",
);
/** A space. A router's configuration may also have a digit there, which says how the password is encoded. */
const SPACE = /(?: [0-7])? /y;
/**
 * The gap before a long word that is alone on a following line, apart from the prefix of a container log or a
 * browser snapshot.
 */
const TO_LONE_WORD =
  /[^\n]{0,160}\n(?:(?:[\w-]{1,30} {1,9}\||```)?\s{1,9}){0,4}(?:- \w{1,12} \[ref=\w{1,9}\]: )?(?=[\w+/=-]{16,300}[ \t\r]{0,9}(?:\n|$))/y;

/** The candidates for the value of a name that no `:` or `=` follows, the likeliest first. */
export function unassignedValues(text: string, at: SecretNameInText): (SecretCandidate | undefined)[] {
  const { start, end, name, kind } = at;
  const after = (pattern: RegExp): number | undefined => {
    const gap = matchAt(pattern, text, end);
    return gap === undefined ? gap : end + gap.length;
  };
  const lead = textBefore(text, start, 20);
  const content = after(/<(?:\w+:)?$/.test(lead) ? START_TAG : NEXT_ELEMENT);
  if (content) return [elementText(text, content)];
  const literal = after(BEFORE_LITERAL);
  if (literal) return [quoted(text, literal, "literal")];

  const isFlag = name.startsWith("-");
  const next = after(NEXT_STRING);
  if (next) {
    const isSetting =
      isFlag || /(?:define|env|env\.get|fetch|put|fill|type|[Pp]roperty|[Hh]eader)\(\s*.$/.test(lead);
    const candidate = quoted(text, next, isSetting ? "literal" : "next");
    const isPair = candidate && /[[(]\s*.$/.test(lead) && matchAt(/.\s{0,40}[\])]/y, text, candidate.span[1]);
    return [isPair && !isSetting ? { ...candidate, syntax: "loose" } : candidate];
  }
  const cell = after(NEXT_CELL);
  if (cell) {
    const isCsv = /[,;]/.test(text.charAt(cell - 1));
    // Several words count as one value only under a name such as `db_password`, and if they have a digit.
    const phrase = isCsv || !/\w[_.]pass/i.test(name) ? undefined : phraseAt(text, cell);
    return [
      phrase && /\d/.test(text.slice(...phrase.span)) ? phrase : undefined,
      nearValue(text, cell, isCsv ? WORDS.inCell : WORDS.plain),
    ];
  }
  // The kinds "id" and "key" are the weakest names, such as "key" and "auth". In a sentence, they precede too
  // many things that are not secrets.
  if (kind === "id" || (kind === "key" && !/[_-]/.test(name))) return [];
  const [direct, inSentence] = [after(SPACE), after(WORDS_BETWEEN)];
  const isStatement = isFlag || /^(?:[A-Z\d_]*_[A-Z]+|PASSWORD)$/.test(name);
  return [
    direct === undefined ? direct : isStatement ? argumentAt(text, direct) : nearValue(text, direct),
    inSentence === undefined ? inSentence : nearValue(text, inSentence),
    loneWordAfter(text, at),
  ];
}

/**
 * Reads the value in a command line, a `#define` or an SQL statement. A plain word there is weak evidence,
 * since it is more often just the next word of a manual.
 */
function argumentAt(text: string, from: number): SecretCandidate | undefined {
  if (matchAt(QUOTE, text, from)) return quoted(text, from, "literal");
  const value = wordAt(text, from);
  return candidateAt(from, value, /\d|\w[!@#$%^&*-]\w.*-|[a-z][!@#$%^&*]/i.test(value) ? "bare" : "loose");
}

/** A web page or a command that mentions a password or a key may show it on the next line, with no name. */
function loneWordAfter(text: string, { end, kind }: SecretNameInText): SecretCandidate | undefined {
  // The kind "secret" is the strongest built-in one, for names such as "password" and "API key".
  const gap = kind === "secret" ? matchAt(TO_LONE_WORD, text, end) : undefined;
  const value = gap ? wordAt(text, end + gap.length) : "";
  return gap && looksGenerated(value) ? candidateAt(end + gap.length, value, "loose") : undefined;
}
