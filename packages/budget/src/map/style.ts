import { countsOf } from "../text/counts.js";
import { withoutColour } from "../text/forms.js";
import { linesOf } from "../text/lines.js";
import { isReport, levelOf, wordsOf } from "./line-kinds.js";
import { sampleFrom } from "./sample.js";

/**
 * Prose is read from its start. Records are lines that repeat, as a log's do, and are asked about. Text, such as source
 * code, is neither.
 */
export type Style = "prose" | "text" | "records";

const MIN_LINES = 12;
const SAMPLES = 400;
const TIMESTAMP = /^.{0,40}?(?:\d\d:\d\d:\d\d|\d{4}-\d\d-\d\d)/;
const SENTENCE_END = /\p{L}[.!?]["”’)]?(?:\s|$)|[。！？]/u;

const WINDOWS = { count: 8, length: 25_000 };

/** The lines of a text, or of some stretches from all over a long one. */
export function sampleOfLines(text: string): string[] {
  if (text.length <= WINDOWS.count * WINDOWS.length) return linesOf(text);
  return Array.from({ length: WINDOWS.count }, (_, index) =>
    Math.floor((index * text.length) / WINDOWS.count),
  ).flatMap((start) => linesOf(text.slice(start, start + WINDOWS.length)));
}

const isFilled = (line: string): boolean => /\S/.test(line);

function sampleOf(filled: string[]): string[] {
  return sampleFrom(filled, SAMPLES).map((line) => withoutColour(line.slice(0, 2000)));
}

/** The share of the characters that are in the lines which pass a test. */
function shareOf(lines: string[], test: (line: string, index: number) => boolean): number {
  return lines.filter(test).join("").length / lines.join("").length;
}

/** Whether many of these lines have a time or a level near their start. */
export function isLog(lines: string[]): boolean {
  return (
    shareOf(
      sampleOf(lines.filter(isFilled)),
      (line) => TIMESTAMP.test(line) || levelOf(line) !== undefined,
    ) >= 0.3
  );
}

export function styleOf(lines: string[]): Style {
  const filled = lines.filter(isFilled);
  if (filled.length < MIN_LINES) return "prose";
  const sample = sampleOf(filled);
  if (isLog(sample)) return "records";
  // A log may be written in sentences.
  if (shareOf(sample, isSentences) >= 0.4) return filled.some(isReport) ? "text" : "prose";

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
