import { countsOf } from "../text/counts.js";
import { withoutColour } from "../text/forms.js";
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

export function styleOf(lines: string[]): Style {
  const filled = lines.filter((line) => /\S/.test(line));
  if (filled.length < MIN_LINES) return "prose";
  const sample = sampleFrom(filled, SAMPLES).map((line) => withoutColour(line.slice(0, 2000)));
  const share = (test: (line: string, index: number) => boolean): number =>
    sample.filter(test).join("").length / sample.join("").length;
  if (share((line) => TIMESTAMP.test(line) || levelOf(line) !== undefined) >= 0.3) return "records";
  // A log may be written in sentences.
  if (share(isSentences) >= 0.4) return filled.some(isReport) ? "text" : "prose";

  const forms = sample.map((line) => wordsOf(line).slice(0, 3).join(" "));
  const counts = countsOf(forms);
  return share((_, index) => (counts.get(forms[index] as string) ?? 0) > 2) >= 0.6 ? "records" : "text";
}

function isSentences(line: string): boolean {
  const letters = line.replace(/\P{L}/gu, "").length;
  const signs = line.replace(/[\p{L}\p{M}\s,.'’，、。-]/gu, "").length;
  return (
    letters >= (/[。！？]/.test(line) ? 12 : 32) && signs <= line.length * 0.12 && SENTENCE_END.test(line)
  );
}
