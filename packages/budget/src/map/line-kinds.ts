// Folds the lines of a log into kinds: lines that differ only in their numbers, ids and names.
import { addCount } from "../text/counts.js";
import { withoutColour } from "../text/forms.js";

/** Lines that are alike. `first` and `last` are indexes. */
export interface Kind {
  first: number;
  last: number;
  count: number;
  /** 3 for a fatal error, 2 for an error, 1 for a warning or a word of failure, and else 0. */
  severity: number;
  /** Its words, with a mark for each that varies. */
  words: string[];
  /** How many of its words hardly any other line has. */
  rareWords: number;
  /** The plain word in it that the fewest lines have. */
  keyword?: string;
  /** How many lines have its message, with any name in it. */
  similar?: number;
}

/** A line's kind is told from its start. */
const FORM_LENGTH = 300;
const VARIES = "#";
const PLAIN_WORD = /^\w[\w-]{3,30}$/;
const SEPARATORS = String.raw`\s,;:="'\`()[\]{}<>|/\\`;
const BETWEEN_WORDS = new RegExp(`[${SEPARATORS}]+`);
const WORD_WITH_DIGIT = new RegExp(`(?<![^${SEPARATORS}])[^${SEPARATORS}\\d]*\\d[^${SEPARATORS}]*`, "g");

const LEVEL =
  /\b(?:TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|SEVERE|CRITICAL|FATAL)\b|(?<=\blevel"?[=:] ?"?)[a-z]+/;
const SEVERITIES = [
  /\b(?:FATAL|PANIC|CRITICAL|CRIT|EMERG(?:ENCY)?|OOMKilled|SIG(?:SEGV|ABRT)|[Ff]atal|panic(?:ked)?|[Ss]egmentation fault|[Oo]ut of memory)\b|^F\d{4} /,
  /\b(?:ERROR|ERR|SEVERE|FAIL(?:ED|URE)?|Traceback)\b|(?:Error|Exception)(?![\w/]|\.\w)|\berror(?:[:\]]|\[| [A-Z]+\d)|[=:] ?"?error\b|^E\d{4} |(?:\b[Ss]tatus(?:_?[Cc]ode)?"?[=: ]+|HTTP\/[\d.]+"? )5\d\d\b/,
  /(?<![\w/-])(?:WARN(?:ING)?|[Ww]arn(?:ing)?|error|[Ff]ail(?:ed|ure)|[Dd]enied|[Rr]efused|[Tt]imed out|exception)(?![\w/-]|\.\w)|^W\d{4} /,
];
/** Where a line's severity may lie in a word that has digits. */
const SEVERITY_IN_DIGITS = /^[EFW]\d|[=: ]5\d\d\b(?<=(?:[Ss]tatus|HTTP).{1,16})|error [A-Z]/;
const ANY_SEVERITY = new RegExp(SEVERITIES.map(({ source }) => source).join("|"));

/** How bad a line is, and where it says so. */
export function severityOf(line: string): { severity: number; at: number } {
  if (!ANY_SEVERITY.test(line)) return { severity: 0, at: 0 };
  const index = SEVERITIES.findIndex((pattern) => pattern.test(line));
  return { severity: SEVERITIES.length - index, at: line.search(SEVERITIES[index] as RegExp) };
}

const REPORT =
  /\b(?:FATAL|PANIC|ERROR|ERR!|FAIL(?:ED)?|Traceback|panic|error|fatal)(?:[:\]]| [A-Z(]|\[)|^\w*(?:Error|Exception):|^\W*(?:FATAL|ERROR|FAIL)|\bFATAL\b/;

/** Whether a line reports an error, and doesn't only speak of one as source code or prose may. */
export function isReport(line: string): boolean {
  return REPORT.test(line) && !/[,;{]$/.test(line);
}

/** The level that a line names near its start, as it is written. */
export function levelOf(line: string): string | undefined {
  return LEVEL.exec(line.slice(0, 100))?.[0];
}

/** A line's words, with a mark for each that has a digit. */
export function wordsOf(line: string): string[] {
  return line.slice(0, FORM_LENGTH).replace(WORD_WITH_DIGIT, VARIES).split(BETWEEN_WORDS).filter(Boolean);
}

/** The most lines of a text that something may be in and be rare. */
export function rareCount(lines: number): number {
  return Math.min(Math.max(Math.floor(lines / 300), 1), 20);
}

/** The kinds of these lines, in the order in which they first come. */
export function kindsOf(lines: string[]): Kind[] {
  const forms = formsOf(lines);

  const counts = new Map<string, number>();
  for (const { words, count } of forms) for (const word of words) addCount(counts, word, count);
  const most = rareCount(lines.length);
  const isRare = (word: string): boolean => word !== VARIES && (counts.get(word) ?? 0) <= most;
  // An id with no digit is known by the word before it, which mostly has a number or a rare word after it.
  const varyingAfter = new Map<string, number>();
  for (const { words, count } of forms) {
    for (const [index, word] of words.entries())
      if (word === VARIES || isRare(word)) addCount(varyingAfter, words[index - 1] ?? "", count);
  }
  const isLabel = (word = ""): boolean =>
    word !== VARIES &&
    (varyingAfter.get(word) ?? 0) > Math.max((counts.get(word) ?? lines.length) * 0.8, most);

  const kinds = new Map<string, Kind>();
  for (const form of forms) {
    const words = form.words.map((word, index) =>
      isRare(word) && isLabel(form.words[index - 1]) ? VARIES : word,
    );
    const [keyword] = words
      .filter((word) => PLAIN_WORD.test(word))
      .sort((a, b) => (counts.get(a) ?? 0) - (counts.get(b) ?? 0));
    const key = form.severity + words.join(" ");
    const known = kinds.get(key);
    if (known) {
      known.count += form.count;
      known.last = Math.max(known.last, form.last);
    } else kinds.set(key, { ...form, words, rareWords: words.filter(isRare).length, keyword });
  }
  return [...kinds.values()];
}

/** Folds the lines that differ only in their words with digits. Only the first of each is taken apart. */
function formsOf(lines: string[]): Kind[] {
  const forms = new Map<string, Kind>();
  for (let index = 0; index < lines.length; index++) {
    const line = withoutColour(lines[index] as string);
    const start = line.slice(0, FORM_LENGTH).replace(WORD_WITH_DIGIT, VARIES);
    const key =
      line.length > FORM_LENGTH || SEVERITY_IN_DIGITS.test(line)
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
