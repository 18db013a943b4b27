// The ways in which a text gives a value to a name without a `:` or `=`. A search from a name is bounded, unless what it
// reads is then taken out.
import {
  AFTER_NAME,
  before,
  type Candidate,
  elementText,
  type NameAt,
  nearValue,
  phraseAt,
  QUOTE,
  quoted,
  taking,
  WORDS,
  wordAt,
} from "./candidates.js";
import { looksGenerated } from "./looks.js";
import { matchAt } from "./scan.js";

const START_TAG = /(?: [^<>]{0,200})?>\s{0,80}(?:<!\[CDATA\[)?/y;
/** A property list has `<key>Password</key><string>…</string>`. */
const NEXT_ELEMENT = /<\/key>\s{0,80}<string>/y;
/** The fallback for a variable in code, and what a browser's test types into a field. */
const BEFORE_LITERAL =
  /(?:["'] ?[)\]}]{1,3})?(?: (?:\|\||\?\?|(?<=[)\]] )or) |\.(?:fill|type|send_?[kK]eys)\()(?=["'])/y;
/** The next string of a list or of a call's arguments, or the next line of what `redis-cli` prints. */
const NEXT_STRING = /["'](?:\s{0,40},\s{0,40}|\r?\n {0,9}\d{1,6}\) )(?=["'])/y;
const NEXT_CELL = new RegExp(String.raw`${AFTER_NAME}(?:[ \t]{0,80}[|│][ \t]{0,80}|[,;\t]| {2,80})`, "y");
/** The few words that a sentence has between the name and the value, as in "password for the router is". */
const WORDS_BETWEEN = new RegExp(
  String.raw`${AFTER_NAME}(?:(?: [\w@./'"()-]{1,40}){0,6}?(?: (?:is|was|to|lautet)(?: now| still)?:?|:)\s{1,8}| )`,
  "y",
);
/** A router's configuration has a digit there, for how the password is encoded. */
const SPACE = /(?: [0-7])? /y;
/** Up to a word that has the next line to itself, but for the prefix of a container's log or a browser's snapshot. */
const TO_LONE_WORD =
  /[^\n]{0,160}\n(?:(?:[\w-]{1,30} {1,9}\||```)?\s{1,9}){0,4}(?:- \w{1,12} \[ref=\w{1,9}\]: )?(?=[\w+/=-]{16,300}[ \t\r]{0,9}(?:\n|$))/y;

/** What may be the value of a name that no `:` or `=` follows, the likeliest first. */
export function unassignedValues(text: string, at: NameAt): (Candidate | undefined)[] {
  const { start, end, name, kind } = at;
  const after = (pattern: RegExp): number | undefined => {
    const gap = matchAt(pattern, text, end);
    return gap === undefined ? gap : end + gap.length;
  };
  const lead = before(text, start, 20);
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
    return [isPair && !isSetting ? { ...candidate, form: "loose" } : candidate];
  }
  const cell = after(NEXT_CELL);
  if (cell) {
    const isCsv = /[,;]/.test(text.charAt(cell - 1));
    const phrase = isCsv || !/\w[_.]pass/i.test(name) ? undefined : phraseAt(text, cell);
    return [
      phrase && /\d/.test(text.slice(...phrase.span)) ? phrase : undefined,
      nearValue(text, cell, isCsv ? WORDS.inCell : WORDS.plain),
    ];
  }
  // In a sentence, "key" and "auth" stand before many a thing that is no secret.
  if (kind === "id" || (kind === "key" && !/[_-]/.test(name))) return [];
  const [direct, inSentence] = [after(SPACE), after(WORDS_BETWEEN)];
  const isStatement = isFlag || /^(?:[A-Z\d_]*_[A-Z]+|PASSWORD)$/.test(name);
  return [
    direct === undefined ? direct : isStatement ? argumentAt(text, direct) : nearValue(text, direct),
    inSentence === undefined ? inSentence : nearValue(text, inSentence),
    loneWordAfter(text, at),
  ];
}

/** The value in a command line, a `#define` or a statement of SQL. A plain word there is more often a manual's next word. */
function argumentAt(text: string, from: number): Candidate | undefined {
  if (matchAt(QUOTE, text, from)) return quoted(text, from, "literal");
  const value = wordAt(text, from);
  return taking(from, value, /\d|\w[!@#$%^&*-]\w.*-|[a-z][!@#$%^&*]/i.test(value) ? "bare" : "loose");
}

/** A page or a command that speaks of a password or a key may show it on the next line, with no name. */
function loneWordAfter(text: string, { end, kind }: NameAt): Candidate | undefined {
  const gap = kind === "secret" ? matchAt(TO_LONE_WORD, text, end) : undefined;
  const value = gap ? wordAt(text, end + gap.length) : "";
  return gap && looksGenerated(value) ? taking(end + gap.length, value, "loose") : undefined;
}
