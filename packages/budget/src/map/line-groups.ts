// Groups the lines of a log that differ only in their numbers, ids and names, and rates how severe each group
// is.
import { addCount } from "../text/counts.js";
import { withoutColour } from "../text/forms.js";

/** A group of similar lines. `first` and `last` are the indexes of its first and last line. */
export interface LineGroup {
  first: number;
  last: number;
  count: number;
  /** 3 for a fatal error, 2 for an error, 1 for a warning or a word such as "failed", and otherwise 0. */
  severity: number;
  /** The words of the group's lines, with `VARIES` in place of each word that varies. */
  words: string[];
  /** How many of the group's words occur in hardly any other line. */
  rareWords: number;
  /** The group's plain word that occurs in the fewest lines, for an example query. */
  keyword?: string;
  /** How many lines have the same message, whatever names are in it. Set by `orderErrors`. */
  similar?: number;
}

/** Only this many characters at the start of a line decide its group. */
const COMPARED_LENGTH = 300;
const VARIES = "#";
const PLAIN_WORD = /^\w[\w-]{3,30}$/;
const SEPARATORS = String.raw`\s,;:="'\`()[\]{}<>|/\\`;
const BETWEEN_WORDS = new RegExp(`[${SEPARATORS}]+`);
const WORD_WITH_DIGIT = new RegExp(`(?<![^${SEPARATORS}])[^${SEPARATORS}\\d]*\\d[^${SEPARATORS}]*`, "g");

const LEVEL =
  /\b(?:TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|SEVERE|CRITICAL|FATAL)\b|(?<=\blevel"?[=:] ?"?)[a-z]+/;
/** The patterns for the severities 3, 2 and 1, in that order. */
const SEVERITIES = [
  /\b(?:FATAL|PANIC|CRITICAL|CRIT|EMERG(?:ENCY)?|OOMKilled|SIG(?:SEGV|ABRT)|[Ff]atal|panic(?:ked)?|[Ss]egmentation fault|[Oo]ut of memory)\b|^F\d{4} /,
  /\b(?:ERROR|ERR|SEVERE|FAIL(?:ED|URE)?|Traceback)\b|(?:Error|Exception)(?![\w/]|\.\w)|\berror(?:[:\]]|\[| [A-Z]+\d)|[=:] ?"?error\b|^E\d{4} |(?:\b[Ss]tatus(?:_?[Cc]ode)?"?[=: ]+|HTTP\/[\d.]+"? )5\d\d\b/,
  /(?<![\w/-])(?:WARN(?:ING)?|[Ww]arn(?:ing)?|error|[Ff]ail(?:ed|ure)|[Dd]enied|[Rr]efused|[Tt]imed out|exception)(?![\w/-]|\.\w)|^W\d{4} /,
];
/**
 * Matches lines whose severity may depend on a word with digits, such as an HTTP status, which grouping would
 * otherwise ignore.
 */
const SEVERITY_IN_DIGITS = /^[EFW]\d|[=: ]5\d\d\b(?<=(?:[Ss]tatus|HTTP).{1,16})|error [A-Z]/;
const ANY_SEVERITY = new RegExp(SEVERITIES.map(({ source }) => source).join("|"));

/** Returns a line's severity, and the index of the word that shows it. */
export function severityOf(line: string): { severity: number; at: number } {
  if (!ANY_SEVERITY.test(line)) return { severity: 0, at: 0 };
  const index = SEVERITIES.findIndex((pattern) => pattern.test(line));
  return { severity: SEVERITIES.length - index, at: line.search(SEVERITIES[index] as RegExp) };
}

const ERROR_REPORT =
  /\b(?:FATAL|PANIC|ERROR|ERR!|FAIL(?:ED)?|Traceback|panic|error|fatal)(?:[:\]]| [A-Z(]|\[)|^\w*(?:Error|Exception):|^\W*(?:FATAL|ERROR|FAIL)|\bFATAL\b/;

/** Whether a line reports an error, and doesn't merely mention one as source code or prose may. */
export function isErrorReport(line: string): boolean {
  return ERROR_REPORT.test(line) && !/[,;{]$/.test(line);
}

/** The log level that a line names near its start, as it is written. */
export function levelOf(line: string): string | undefined {
  return LEVEL.exec(line.slice(0, 100))?.[0];
}

/** A line's words, with `VARIES` in place of each word that has a digit. */
export function wordsOf(line: string): string[] {
  return line.slice(0, COMPARED_LENGTH).replace(WORD_WITH_DIGIT, VARIES).split(BETWEEN_WORDS).filter(Boolean);
}

/**
 * The most lines that a word or a group may occur in and still count as rare: one in 300, but at least 1 and
 * at most 20.
 */
export function rareCount(lines: number): number {
  return Math.min(Math.max(Math.floor(lines / 300), 1), 20);
}

/** Groups these lines. The groups are in the order of their first lines. */
export function groupLines(lines: string[]): LineGroup[] {
  const forms = groupByDigits(lines);

  const counts = new Map<string, number>();
  for (const { words, count } of forms) for (const word of words) addCount(counts, word, count);
  const most = rareCount(lines.length);
  const isRare = (word: string): boolean => word !== VARIES && (counts.get(word) ?? 0) <= most;
  // An id without a digit is recognised by the word before it: a label that is mostly followed by a number or
  // a rare word.
  const varyingAfter = new Map<string, number>();
  for (const { words, count } of forms) {
    for (const [index, word] of words.entries())
      if (word === VARIES || isRare(word)) addCount(varyingAfter, words[index - 1] ?? "", count);
  }
  const isLabel = (word = ""): boolean =>
    word !== VARIES &&
    (varyingAfter.get(word) ?? 0) > Math.max((counts.get(word) ?? lines.length) * 0.8, most);

  const groups = new Map<string, LineGroup>();
  for (const form of forms) {
    const words = form.words.map((word, index) =>
      isRare(word) && isLabel(form.words[index - 1]) ? VARIES : word,
    );
    const [keyword] = words
      .filter((word) => PLAIN_WORD.test(word))
      .sort((a, b) => (counts.get(a) ?? 0) - (counts.get(b) ?? 0));
    const key = form.severity + words.join(" ");
    const known = groups.get(key);
    if (known) {
      known.count += form.count;
      known.last = Math.max(known.last, form.last);
    } else groups.set(key, { ...form, words, rareWords: words.filter(isRare).length, keyword });
  }
  return [...groups.values()];
}

/**
 * Groups the lines that differ only in words with digits. Only the first line of each group is split into
 * words.
 */
function groupByDigits(lines: string[]): LineGroup[] {
  const forms = new Map<string, LineGroup>();
  for (let index = 0; index < lines.length; index++) {
    const line = withoutColour(lines[index] as string);
    const start = line.slice(0, COMPARED_LENGTH).replace(WORD_WITH_DIGIT, VARIES);
    const key =
      line.length > COMPARED_LENGTH || SEVERITY_IN_DIGITS.test(line)
        ? `${severityOf(line).severity}\n${start}`
        : start;
    const known = forms.get(key);
    if (known) {
      known.count++;
      known.last = index;
    } else
      forms.set(key, {
        first: index,
        last: index,
        count: 1,
        severity: severityOf(line).severity,
        words: wordsOf(line),
        rareWords: 0,
      });
  }
  return [...forms.values()].filter(({ words }) => words.length > 0);
}
