// Reads a candidate from a given index of a text: a quoted string, a word, the text of an XML element or a
// YAML block. A candidate is a piece of text that may be the value of a name which suggests a secret. Its
// syntax is "literal" if it is clearly written as a value, and "loose" if it is only near the name.

import type { SecretSpan } from "./marker.js";
import { endOfQuoted, matchAt } from "./scan.js";
import type { SecretName, ValueSyntax } from "./values.js";

/** A name that suggests a secret, with its position in a text. `start` and `end` exclude any quotes. */
export interface SecretNameInText extends SecretName {
  start: number;
  end: number;
}

/** Where a possible secret is in a text, and how it is written. */
export interface SecretCandidate {
  span: SecretSpan;
  syntax: ValueSyntax;
}

/**
 * What may directly follow a name: a closing quote or bracket, Markdown emphasis, or the `[ref=e5]` of a
 * browser's accessibility snapshot.
 */
export const AFTER_NAME = String.raw`(?:\\{0,16}["'\x60])?\]?(?:\*{1,2}|__)?(?: \[[\w= ]{1,30}\]){0,3}`;
export const QUOTE = /\\{0,16}["'\x60]|&quot;|&#39;|&apos;/y;
export const LINE = /[^\r\n]*/y;
/** The Markdown or HTML markup that may open a value. */
export const EMPHASIS = /\*{1,2}(?=\w)|<(?:code|b|strong|tt|pre)>/y;
const ELEMENT_TEXT = /[^<]{1,8192}?(?=\s{0,80}(?:\]\]>\s{0,80})?<\/)/y;
/**
 * Two to ten words that end their line or table cell, with no punctuation that suggests code or another
 * assignment.
 */
const PHRASE = /[^\s:=(),;#"'|]{1,30}(?: [^\s:=(),;#"'|]{1,30}){1,9}(?=[ \t]{0,80}(?:[\r\n|]|$| #))/y;

/**
 * A word is read only up to this many characters at first. Most words turn out not to be secrets, and may
 * contain further names, so reading each to its end would take quadratic time. `endOfSecret` reads the rest.
 */
const MAX_WORD_READ = 300;
const wordUntil = (end: string): RegExp =>
  new RegExp(
    String.raw`\S{0,${MAX_WORD_READ}}?(?=\s|"(?!\w)|(?<!\w)"|$|\\[nr]|<\/\w|<br|${end})|\S{${MAX_WORD_READ}}`,
    "y",
  );
/** The patterns for an unquoted word. They differ in the characters that end it. */
export const WORDS = {
  plain: wordUntil("$"),
  inCell: wordUntil("[,;]"),
  inQuery: wordUntil(String.raw`["'&#<>)\\]`),
  /** Ends where the next name and value start, in form data, a connection string or a list. */
  inPairs: wordUntil(String.raw`[&,][\w.[\]-]{1,40}=|;[\w ]{1,40}=`),
};

/** Up to `length` characters of the text before an index. */
export const textBefore = (text: string, at: number, length = 60): string =>
  text.slice(Math.max(at - length, 0), at);

export const candidateAt = (from: number, value: string, syntax: ValueSyntax): SecretCandidate => ({
  span: [from, from + value.length],
  syntax,
});

/**
 * The word that starts at `from`, without trailing punctuation. A closing bracket stays if the word also has
 * the opening one.
 */
export function wordAt(text: string, from: number, pattern = WORDS.plain): string {
  const value = matchAt(pattern, text, from) ?? "";
  const isOpenedInside = (close: string): boolean => value.includes("([{"[")]}".indexOf(close)] ?? "\0");
  const isPunctuation = (sign: string): boolean => /[,;:.'\x60)\]}]/.test(sign) && !isOpenedInside(sign);
  let end = value.length;
  while (value.length - end < 8 && isPunctuation(value.charAt(end - 1))) end--;
  return value.endsWith("...") ? value : value.slice(0, end);
}

/**
 * The real end of a candidate that has proved to be a secret. It is further on if the word was truncated when
 * it was read.
 */
export function endOfSecret(text: string, [start, end]: SecretSpan): number {
  // `wordAt` may have trimmed up to eight characters. A quoted string is never truncated.
  const isCutShort = end - start >= MAX_WORD_READ - 8 && !/["'`]/.test(text.charAt(start - 1));
  return end + (isCutShort ? (matchAt(/[^\s"'&<\\]*/y, text, end)?.length ?? 0) : 0);
}

export function phraseAt(text: string, from: number): SecretCandidate | undefined {
  const phrase = matchAt(PHRASE, text, from);
  return phrase ? candidateAt(from, phrase, "literal") : undefined;
}

/** Reads a string or a word that is only near a name, and not clearly assigned to it. */
export function nearValue(text: string, at: number, pattern = WORDS.plain): SecretCandidate | undefined {
  const from = at + (matchAt(EMPHASIS, text, at)?.length ?? 0);
  return matchAt(QUOTE, text, from)
    ? quoted(text, from, "loose")
    : candidateAt(from, wordAt(text, from, pattern).replace(/\*\*$/, ""), "loose");
}

export function elementText(text: string, from: number): SecretCandidate | undefined {
  const content = matchAt(ELEMENT_TEXT, text, from);
  return content ? candidateAt(from, content, "literal") : undefined;
}

/**
 * Reads the inside of the quoted string that starts at `at`. An unclosed string counts only at the end of the
 * text, where it may have been truncated.
 */
export function quoted(text: string, at: number, syntax: ValueSyntax): SecretCandidate | undefined {
  const quote = matchAt(QUOTE, text, at);
  if (!quote) return undefined;
  const from = at + quote.length;
  let close = endOfQuoted(text, from, quote);
  // YAML and SQL escape a single quote by doubling it.
  while (close > from && close - from < MAX_WORD_READ && text.startsWith("''", close))
    close = endOfQuoted(text, close + 2, quote);
  // If a space, `)` or `,` follows the quote, then it closes a string that contains the name, as in a prompt
  // that asks for a password.
  return text[close] === "\n" || /[\s),]/.test(text.charAt(from))
    ? undefined
    : { span: [from, close], syntax };
}

/** Reads a YAML block scalar: the lines that are indented at least as far as its first line. */
export function blockScalar(text: string, from: number): SecretCandidate | undefined {
  const indent = matchAt(/[ \t]*/y, text, from);
  const nameLine =
    textBefore(text, from - 1, 200)
      .split("\n")
      .at(-1) ?? "";
  if (!indent || indent.length <= nameLine.search(/[^ \t]/)) return undefined;
  let end = from;
  for (let at = from; text.startsWith(indent, at); at = end + (text[end] === "\r" ? 2 : 1))
    end = at + (matchAt(LINE, text, at)?.length ?? 0);
  return { span: [from + indent.length, end], syntax: "literal" };
}
