// Between two budgets, other stages and hops add blocks and convert them. The first budget therefore lists the
// stretches of the tool's text that it shows, and the second looks for them in what it is given.
import { fingerprint, joinSegments, type Segment } from "@toolpipe/core/internal";
import { MAX_SPANS, type Span } from "../read/note.js";

const SAMPLES = 64;

export function spanOf(offset: number, text: string): Span {
  return [offset, text.length, fingerprint(text, 0, text.length, SAMPLES)];
}

/** What a span may take of a budget's bytes, at the most. */
const BUDGET_BYTES_PER_SPAN = 400;

/** The spans of the segments that are shown, in their order, with the length that is shown of each. */
export function spansOf(shown: [Segment, number][], maxBytes: number): Span[] {
  const most = Math.max(Math.min(Math.floor(maxBytes / BUDGET_BYTES_PER_SPAN), MAX_SPANS), 1);
  const runs: { offset: number; end: number; isPlain: boolean; texts: string[] }[] = [];
  for (const [{ block, text, offset, lead, isStructured }, length] of shown) {
    if (offset === undefined || length < lead) continue;
    const [last, isPlain] = [runs.at(-1), block?.type === "text" && !isStructured];
    const [own, end] = [text.slice(lead, length), offset + length - lead];
    // A block of another type is apt to be converted, and has a span of its own for as long as there is room.
    const joinsLast =
      last?.end === offset - 1 && lead === 0 && ((isPlain && last.isPlain) || runs.length > most * 0.75);
    if (last && joinsLast) Object.assign(last, { end }).texts.push(own);
    else if (own !== "") runs.push({ offset, end, isPlain, texts: [own] });
  }
  const spans = runs.slice(0, most).map(({ offset, texts }) => spanOf(offset, texts.join("\n")));
  const unlisted = runs[most];
  // A span with no length is never found, and so says that nothing is known from there on.
  return unlisted ? [...spans, [unlisted.offset, 0, 0]] : spans;
}

/**
 * Gives each segment its offset in the tool's text where a span has it, and else none. `lostAt` is where the first
 * span begins that is no longer there as it was.
 */
export function locate(
  given: Segment[],
  spans: Span[] = [[0, 0, 0]],
): { segments: Segment[]; lostAt: number | undefined } {
  const text = joinSegments(given);
  const segments = given.map((segment): Segment => ({ ...segment, offset: undefined }));
  const startOf = (index: number): number => given[index]?.offset ?? Infinity;
  const endOf = (index: number): number => startOf(index) + (given[index]?.text.length ?? 0);
  let lostAt: number | undefined;
  let first = 0;
  for (const [offset, length, hash] of spans) {
    // A span ends where a block does, and may start inside one.
    const endsSpan = (index: number): boolean =>
      endOf(index) - length >= startOf(first) &&
      fingerprint(text, endOf(index) - length, endOf(index), SAMPLES) === hash;
    const last = length === 0 ? -1 : given.findIndex((_, index) => endsSpan(index));
    if (last < 0) {
      lostAt ??= offset;
      continue;
    }
    const start = endOf(last) - length;
    for (let index = last; index >= first && endOf(index) >= start; index--) {
      const lead = Math.max(start - startOf(index), 0);
      Object.assign(segments[index] as Segment, { offset: offset + startOf(index) + lead - start, lead });
    }
    first = last + 1;
  }
  return { segments, lostAt };
}
