/** A range of a result's text, from `start` up to but not including `end`. */
export interface OffsetRange {
  start: number;
  end: number;
}

export function sizeOf({ start, end }: OffsetRange): number {
  return end - start;
}

export function sizeOfAll(ranges: OffsetRange[]): number {
  return ranges.reduce((sum, range) => sum + sizeOf(range), 0);
}

export function largestOf<Each extends OffsetRange>(ranges: Each[]): Each | undefined {
  return ranges.reduce<Each | undefined>(
    (most, each) => (most && sizeOf(most) >= sizeOf(each) ? most : each),
    undefined,
  );
}

/**
 * The index of the last range that starts at or before an offset, or -1 if none does. The ranges must be
 * sorted.
 */
export function indexAt(ranges: OffsetRange[], offset: number): number {
  let [low, high] = [0, ranges.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((ranges[middle] as OffsetRange).start <= offset) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/**
 * Splits a text into pages at its form feeds. A form feed with only white space after it starts no new page.
 */
export function pagesOf(text: string): OffsetRange[] {
  const pages: OffsetRange[] = [];
  let start = 0;
  for (let end = text.indexOf("\f"); end >= 0; end = text.indexOf("\f", start)) {
    pages.push({ start, end });
    start = end + 1;
  }
  return pages.length > 0 && text.slice(start).trim() === ""
    ? pages
    : [...pages, { start, end: text.length }];
}

/**
 * Subtracts `taken` from `ranges`, which must be sorted. Leftovers of a single character are dropped: they
 * are mostly the line breaks between taken ranges, and too short to hold any data.
 */
export function without(ranges: OffsetRange[], taken: OffsetRange[]): OffsetRange[] {
  const holes = taken.toSorted((a, b) => a.start - b.start);
  const rest: OffsetRange[] = [];
  let [next, passed] = [0, 0];
  for (const range of ranges) {
    passed = Math.max(passed, range.start);
    for (let hole = holes[next]; hole && hole.start < range.end; hole = holes[++next]) {
      if (hole.start - passed > 1) rest.push({ start: passed, end: hole.start });
      passed = Math.max(passed, hole.end);
    }
    if (range.end - passed > 1) rest.push({ start: passed, end: range.end });
  }
  return rest;
}

/**
 * Merges sorted ranges into one, if neighbours are at most one character apart. Otherwise returns
 * `undefined`. That character is not checked; it is usually the line break between two blocks.
 */
export function joined(ranges: OffsetRange[]): OffsetRange | undefined {
  const [first, last] = [ranges[0], ranges.at(-1)];
  const isUnbroken = ranges.every(({ start }, index) => start <= (ranges[index - 1]?.end ?? start) + 1);
  return first && last && isUnbroken ? { start: first.start, end: last.end } : undefined;
}
