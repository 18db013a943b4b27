// Reads what may be a value, from where it starts: a string, a word, an element's text or a block of YAML.
import type { Span } from "./marker.js";
import { endOfQuoted, matchAt } from "./scan.js";
import type { Form, Named } from "./values.js";

/** A name in a text. `start` and `end` are inside its quotes, if it has some. */
export interface NameAt extends Named {
  start: number;
  end: number;
}

export interface Candidate {
  span: Span;
  form: Form;
}

/** A closing quote or bracket, Markdown's emphasis, or the `[ref=e5]` of a browser's snapshot. */
export const AFTER_NAME = String.raw`(?:\\{0,16}["'\x60])?\]?(?:\*{1,2}|__)?(?: \[[\w= ]{1,30}\]){0,3}`;
export const QUOTE = /\\{0,16}["'\x60]|&quot;|&#39;|&apos;/y;
export const LINE = /[^\r\n]*/y;
/** What may wrap a value in Markdown or HTML. */
export const EMPHASIS = /\*{1,2}(?=\w)|<(?:code|b|strong|tt|pre)>/y;
const ELEMENT_TEXT = /[^<]{1,8192}?(?=\s{0,80}(?:\]\]>\s{0,80})?<\/)/y;
/** Several words that end their line, with no sign of code or of a further name in them. */
const PHRASE = /[^\s:=(),;#"'|]{1,30}(?: [^\s:=(),;#"'|]{1,30}){1,9}(?=[ \t]{0,80}(?:[\r\n|]|$| #))/y;

/** A word is read only this far at first. Most turn out to be no secret, and may have further names in them. */
const WORD_START = 300;
const wordUntil = (end: string): RegExp =>
  new RegExp(
    String.raw`\S{0,${WORD_START}}?(?=\s|"(?!\w)|(?<!\w)"|$|\\[nr]|<\/\w|<br|${end})|\S{${WORD_START}}`,
    "y",
  );
export const WORDS = {
  plain: wordUntil("$"),
  inCell: wordUntil("[,;]"),
  inQuery: wordUntil(String.raw`["'&#<>)\\]`),
  /** Up to where the next pair of a form, a connection string or a list starts. */
  inPairs: wordUntil(String.raw`[&,][\w.[\]-]{1,40}=|;[\w ]{1,40}=`),
};

export const before = (text: string, at: number, length = 60): string =>
  text.slice(Math.max(at - length, 0), at);

export const taking = (from: number, value: string, form: Form): Candidate => ({
  span: [from, from + value.length],
  form,
});

/** The word that starts here, less the signs that end a statement and those that close what was opened before it. */
export function wordAt(text: string, from: number, form = WORDS.plain): string {
  const value = matchAt(form, text, from) ?? "";
  const isOpenedInside = (close: string): boolean => value.includes("([{"[")]}".indexOf(close)] ?? "\0");
  const isPunctuation = (sign: string): boolean => /[,;:.'\x60)\]}]/.test(sign) && !isOpenedInside(sign);
  let end = value.length;
  while (value.length - end < 8 && isPunctuation(value.charAt(end - 1))) end--;
  return value.endsWith("...") ? value : value.slice(0, end);
}

/** Where a value ends that has proved to be a secret. */
export function endOfSecret(text: string, [start, end]: Span): number {
  const isCutShort = end - start >= WORD_START - 8 && !/["'`]/.test(text.charAt(start - 1));
  return end + (isCutShort ? (matchAt(/[^\s"'&<\\]*/y, text, end)?.length ?? 0) : 0);
}

export function phraseAt(text: string, from: number): Candidate | undefined {
  const phrase = matchAt(PHRASE, text, from);
  return phrase ? taking(from, phrase, "literal") : undefined;
}

/** A string or a word that only stands near a name. */
export function nearValue(text: string, at: number, form = WORDS.plain): Candidate | undefined {
  const from = at + (matchAt(EMPHASIS, text, at)?.length ?? 0);
  return matchAt(QUOTE, text, from)
    ? quoted(text, from, "loose")
    : taking(from, wordAt(text, from, form).replace(/\*\*$/, ""), "loose");
}

export function elementText(text: string, from: number): Candidate | undefined {
  const content = matchAt(ELEMENT_TEXT, text, from);
  return content ? taking(from, content, "literal") : undefined;
}

/** The string that starts here. One that is not closed counts only at the end of the text, where it was cut off. */
export function quoted(text: string, at: number, form: Form): Candidate | undefined {
  const quote = matchAt(QUOTE, text, at);
  if (!quote) return undefined;
  const from = at + quote.length;
  let close = endOfQuoted(text, from, quote);
  // YAML and SQL double a quote that is part of the string.
  while (close > from && close - from < WORD_START && text.startsWith("''", close))
    close = endOfQuoted(text, close + 2, quote);
  // Otherwise the quote closes a string that the name is in, as in `input('Password: ')`.
  return text[close] === "\n" || /[\s),]/.test(text.charAt(from)) ? undefined : { span: [from, close], form };
}

/** The lines of a YAML block, which are those that are indented as far as its first. */
export function blockScalar(text: string, from: number): Candidate | undefined {
  const indent = matchAt(/[ \t]*/y, text, from);
  const nameLine =
    before(text, from - 1, 200)
      .split("\n")
      .at(-1) ?? "";
  if (!indent || indent.length <= nameLine.search(/[^ \t]/)) return undefined;
  let end = from;
  for (let at = from; text.startsWith(indent, at); at = end + (text[end] === "\r" ? 2 : 1))
    end = at + (matchAt(LINE, text, at)?.length ?? 0);
  return { span: [from + indent.length, end], form: "literal" };
}
