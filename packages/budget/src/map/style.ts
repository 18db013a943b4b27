import { countsOf } from "../text/counts.js";
import { withoutColour } from "../text/forms.js";
import { linesOf } from "../text/lines.js";
import { isErrorReport, levelOf, wordsOf } from "./line-groups.js";
import { sampleFrom } from "./sample.js";

/**
 * What kind of text a result is, which decides how it is shown when it is cut. `"prose"` is read from its
 * start. `"records"` are lines that repeat, as a log's do, and are queried. `"text"` is neither, such as
 * source code.
 */
export type ContentStyle = "prose" | "text" | "records";

const MIN_LINES = 12;
const SAMPLES = 400;
const TIMESTAMP = /^.{0,40}?(?:\d\d:\d\d:\d\d|\d{4}-\d\d-\d\d)/;
const SENTENCE_END = /\p{L}[.!?]["”’)]?(?:\s|$)|[。！？]/u;

const WINDOWS = { count: 8, length: 25_000 };

/** Returns the lines of a text or, if it is long, of several windows spread over it. */
export function sampleOfLines(text: string): string[] {
  if (text.length <= WINDOWS.count * WINDOWS.length) return linesOf(text);
  return Array.from({ length: WINDOWS.count }, (_, index) =>
    Math.floor((index * text.length) / WINDOWS.count),
  ).flatMap((start) => linesOf(text.slice(start, start + WINDOWS.length)));
}

const isFilled = (line: string): boolean => /\S/.test(line);

function sampleLines(filled: string[]): string[] {
  return sampleFrom(filled, SAMPLES).map((line) => withoutColour(line.slice(0, 2000)));
}

/** The share of the characters that are in the lines which pass a test. */
function shareOf(lines: string[], test: (line: string, index: number) => boolean): number {
  return lines.filter(test).join("").length / lines.join("").length;
}

/** Whether at least 30% of the text is in lines that have a timestamp or a log level near their start. */
export function isLog(lines: string[]): boolean {
  return (
    shareOf(
      sampleLines(lines.filter(isFilled)),
      (line) => TIMESTAMP.test(line) || levelOf(line) !== undefined,
    ) >= 0.3
  );
}

export function styleOf(lines: string[]): ContentStyle {
  const filled = lines.filter(isFilled);
  if (filled.length < MIN_LINES) return "prose";
  const sample = sampleLines(filled);
  if (isLog(sample)) return "records";
  // A log may be written in sentences, so sentences that report an error don't count as prose.
  if (shareOf(sample, isSentences) >= 0.4) return filled.some(isErrorReport) ? "text" : "prose";

  // Lines count as records if most of them start with the same three words as several others.
  const forms = sample.map((line) => wordsOf(line).slice(0, 3).join(" "));
  const counts = countsOf(forms);
  return shareOf(sample, (_, index) => (counts.get(forms[index] as string) ?? 0) > 2) >= 0.6
    ? "records"
    : "text";
}

function isSentences(line: string): boolean {
  const letters = line.replace(/\P{L}/gu, "").length;
  const signs = line.replace(/[\p{L}\p{M}\s,.'’，、。-]/gu, "").length;
  return (
    letters >= (/[。！？]/.test(line) ? 12 : 32) && signs <= line.length * 0.12 && SENTENCE_END.test(line)
  );
}
