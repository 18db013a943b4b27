// Lets a second `budget` cut a result again with correct offsets. Stages and proxies between the two may add
// or convert blocks. So the first `budget` records spans, which are the ranges of the tool's text that it
// shows, each with a fingerprint. The second looks for those spans in the result that it receives.
import { fingerprint, joinSegments, type Segment } from "@toolpipe/core/internal";
import { MAX_SPANS, type ShownSpan } from "../read/note.js";

/** How many characters of a span go into its fingerprint. */
const SAMPLES = 64;

export function spanOf(offset: number, text: string): ShownSpan {
  return [offset, text.length, fingerprint(text, 0, text.length, SAMPLES)];
}

/**
 * One span is recorded for each this many bytes of the budget, so that spans take only a small share of it.
 */
const BUDGET_BYTES_PER_SPAN = 400;

/**
 * Builds the spans for the shown segments. `shown` has them in the order of the text, each with its shown
 * length.
 */
export function spansOf(shown: [Segment, number][], maxBytes: number): ShownSpan[] {
  const most = Math.max(Math.min(Math.floor(maxBytes / BUDGET_BYTES_PER_SPAN), MAX_SPANS), 1);
  const runs: { offset: number; end: number; isPlain: boolean; texts: string[] }[] = [];
  for (const [{ block, text, offset, lead, isStructured }, length] of shown) {
    if (offset === undefined || length < lead) continue;
    const [last, isPlain] = [runs.at(-1), block?.type === "text" && !isStructured];
    const [own, end] = [text.slice(lead, length), offset + length - lead];
    // Adjacent blocks share a span. A block that is not plain text is likely to be converted, so it gets its
    // own span until three quarters of the spans are used.
    const joinsLast =
      last?.end === offset - 1 && lead === 0 && ((isPlain && last.isPlain) || runs.length > most * 0.75);
    if (last && joinsLast) Object.assign(last, { end }).texts.push(own);
    else if (own !== "") runs.push({ offset, end, isPlain, texts: [own] });
  }
  const spans = runs.slice(0, most).map(({ offset, texts }) => spanOf(offset, texts.join("\n")));
  const unlisted = runs[most];
  // A span of length 0 is never found, so it marks the offset from which nothing is known.
  return unlisted ? [...spans, [unlisted.offset, 0, 0]] : spans;
}

/**
 * Gives each segment (a block, as text) that a span covers its offset in the tool's text, and its `lead`: how
 * many characters a stage has put before that text. The others get no offset. `changedAt` is the offset of
 * the first span that can no longer be found. Without `spans`, the whole text counts as changed.
 */
export function locate(
  given: Segment[],
  spans: ShownSpan[] = [[0, 0, 0]],
): { segments: Segment[]; changedAt: number | undefined } {
  const text = joinSegments(given);
  const segments = given.map((segment): Segment => ({ ...segment, offset: undefined }));
  const startOf = (index: number): number => given[index]?.offset ?? Infinity;
  const endOf = (index: number): number => startOf(index) + (given[index]?.text.length ?? 0);
  let changedAt: number | undefined;
  let first = 0;
  for (const [offset, length, hash] of spans) {
    // A span ends at the end of a block, but may start inside a block, after text that a stage has put before
    // it.
    const endsSpan = (index: number): boolean =>
      endOf(index) - length >= startOf(first) &&
      fingerprint(text, endOf(index) - length, endOf(index), SAMPLES) === hash;
    const last = length === 0 ? -1 : given.findIndex((_, index) => endsSpan(index));
    if (last < 0) {
      changedAt ??= offset;
      continue;
    }
    const start = endOf(last) - length;
    for (let index = last; index >= first && endOf(index) >= start; index--) {
      const lead = Math.max(start - startOf(index), 0);
      Object.assign(segments[index] as Segment, { offset: offset + startOf(index) + lead - start, lead });
    }
    first = last + 1;
  }
  return { segments, changedAt };
}
