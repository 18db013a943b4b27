/** A stretch of a result's text, from `start` up to but not including `end`. */
export interface Stretch {
  start: number;
  end: number;
}

export function sizeOf({ start, end }: Stretch): number {
  return end - start;
}

export function sizeOfAll(stretches: Stretch[]): number {
  return stretches.reduce((sum, stretch) => sum + sizeOf(stretch), 0);
}

export function largestOf<Each extends Stretch>(stretches: Each[]): Each | undefined {
  return stretches.reduce<Each | undefined>(
    (most, each) => (most && sizeOf(most) >= sizeOf(each) ? most : each),
    undefined,
  );
}

/** The index of the last of these stretches, which are in order, that starts at or before an offset; -1 if none does. */
export function indexAt(stretches: Stretch[], offset: number): number {
  let [low, high] = [0, stretches.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((stretches[middle] as Stretch).start <= offset) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** A text's pages, which form feeds part. One at the very end starts no page. */
export function pagesOf(text: string): Stretch[] {
  const pages: Stretch[] = [];
  let start = 0;
  for (let end = text.indexOf("\f"); end >= 0; end = text.indexOf("\f", start)) {
    pages.push({ start, end });
    start = end + 1;
  }
  return pages.length > 0 && text.slice(start).trim() === ""
    ? pages
    : [...pages, { start, end: text.length }];
}

/** What is left of these stretches, which are in order, once others are taken out. A single character is not kept. */
export function without(stretches: Stretch[], taken: Stretch[]): Stretch[] {
  const holes = taken.toSorted((a, b) => a.start - b.start);
  const rest: Stretch[] = [];
  let [next, passed] = [0, 0];
  for (const stretch of stretches) {
    passed = Math.max(passed, stretch.start);
    for (let hole = holes[next]; hole && hole.start < stretch.end; hole = holes[++next]) {
      if (hole.start - passed > 1) rest.push({ start: passed, end: hole.start });
      passed = Math.max(passed, hole.end);
    }
    if (stretch.end - passed > 1) rest.push({ start: passed, end: stretch.end });
  }
  return rest;
}

/** The one stretch that these make up, if no more than a line break parts any two. */
export function joined(stretches: Stretch[]): Stretch | undefined {
  const [first, last] = [stretches[0], stretches.at(-1)];
  const isUnbroken = stretches.every(({ start }, index) => start <= (stretches[index - 1]?.end ?? start) + 1);
  return first && last && isUnbroken ? { start: first.start, end: last.end } : undefined;
}
