// The part of `toolpipe probe` that finds how long a text can be and still reach the model whole. Hosts keep
// the start of a longer text, both its ends, or nothing, so no single sample shows the limit. It is searched
// for with texts of several sizes, which have random marks along them for the model to report.
import { addedText } from "@toolpipe/core/kit";
import type { HostProfile } from "@toolpipe/hosts";
import { newMark, type ProbeRounds, type ProbeSample } from "./marks.js";

/** A text has a mark at its start and after each of this many equal parts. */
const PARTS = 10;
const BISECTIONS = 3;
const TEXT_SIZES = [10_000, 20_000, 40_000, 80_000, 160_000];
const SMALLEST_TEXT = 1250;
const LINE_COUNTS = [1000, 2000, 4000];
const FEWEST_LINES = 125;
/** The size of a one-character line, with its line break escaped as in JSON and its share of the marks. */
const BYTES_PER_SHORT_LINE = 4;
/** The filler has long lines, so that a host's limit on lines is not reached before its limit on size. */
const FILLER = `${"This sentence only takes up room, and there is nothing to do about it. ".repeat(3)}\n`;

/**
 * Makes a text of marks with a filler between them. `part` makes that filler, given the marks' total length.
 */
function markedSample(part: (markLength: number) => string, isError = false): ProbeSample {
  const marks = Array.from({ length: PARTS + 1 }, newMark);
  const text = marks.join(part(marks.join("").length));
  return { marks, result: { content: [addedText(text)], ...(isError && { isError }) } };
}

const longTextSample = (bytes: number, isError?: boolean): ProbeSample =>
  markedSample(
    (markLength) => `${" ".padEnd(Math.floor((bytes - markLength) / PARTS) - 1, FILLER)} `,
    isError,
  );

const manyLines = (lines: number): ProbeSample =>
  markedSample(() => `${"\n-".repeat(Math.floor((lines - 1) / PARTS) - 1)}\n`);

/**
 * Tries `sizes` in turn until the host truncates one, then bisects, and returns a size that is safe. Returns
 * `undefined` if none is truncated, if even `smallest` is, or if the model skips a sample.
 */
function* findLimit(
  sample: (size: number) => ProbeSample,
  sizes: number[],
  smallest: number,
): ProbeRounds<number | undefined> {
  let whole: number | undefined;
  let cut: number | undefined;
  const untried = [...sizes];
  for (let bisections = 0; bisections < BISECTIONS; ) {
    if (whole && cut) bisections++;
    const size = cut ? Math.round(((whole ?? 0) + cut) / 2) : untried.shift();
    if (size === undefined || size < smallest) return undefined;
    const tried = sample(size);
    const reported = yield [tried];
    if (!tried.wasSent) return undefined;
    if (tried.marks.every((mark) => reported.has(mark))) whole = size;
    else cut = size;
  }
  // A host may have removed the text between two marks unnoticed, so the limit is lowered by that much.
  return whole && Math.floor((whole * (PARTS - 1)) / PARTS);
}

export function* measureLimits(): ProbeRounds<HostProfile> {
  const maxTextBytes = yield* findLimit(longTextSample, TEXT_SIZES, SMALLEST_TEXT);
  // The other samples stay within this size, so that the limit on size isn't mistaken for another limit.
  const room = maxTextBytes ?? 40_000;
  const lineCounts = LINE_COUNTS.filter((lines) => lines * BYTES_PER_SHORT_LINE <= room);
  return {
    maxTextBytes,
    maxLines: yield* findLimit(manyLines, lineCounts, FEWEST_LINES),
    maxErrorChars: yield* findLimit((size) => longTextSample(size, true), [room], SMALLEST_TEXT),
  };
}
