/** Made on first use: it takes over 10 ms, which a program would otherwise pay at each start. */
let graphemes: Intl.Segmenter | undefined;

/** How far back a cut goes for the end of a line or of a word, as a share of the slice. */
const SLACK = 0.1;

/**
 * The end of the longest slice of `text` from `start` that passes `fits`: at the end of a line if one is near, or
 * else after a space, and never inside a character. It tries short slices first, so its cost doesn't grow with the text.
 */
export function endOfSlice(text: string, start: number, fits: (slice: string) => boolean): number {
  const passes = (end: number): boolean => fits(text.slice(start, codePointStart(text, end)));
  let [low, high] = [start, Math.min(start + 256, text.length)];
  while (passes(high)) {
    if (high === text.length) return high;
    [low, high] = [high, Math.min(start + (high - start) * 2, text.length)];
  }
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (passes(middle)) low = middle;
    else high = middle;
  }

  const end = codePointStart(text, low);
  const window = text.slice(start, end + 2);
  for (const length of breaksIn(window, end - start)) {
    // A shorter text may cost more: a tokenizer may count it so, and the note on it may have more digits.
    if (length > 0 && passes(start + length)) return start + length;
  }
  // A character of many code points may not fit at all.
  return end;
}

/** How many ends of lines are tried, and then how many spaces. */
const MAX_TRIES = 8;

/** The places at which a text may be cut so that it has at most this length, the best first. */
function* breaksIn(text: string, most: number): Generator<number> {
  for (const separator of ["\n", " "]) {
    let after = text.lastIndexOf(separator, most - 1) + 1;
    for (let tries = 0; tries < MAX_TRIES && after > 1 && after >= most * (1 - SLACK); tries++) {
      // A combining mark may follow a space.
      yield separator === " " ? graphemeStart(text, after) : after;
      after = text.lastIndexOf(separator, after - 2) + 1;
    }
  }
  yield graphemeStart(text, most);
}

/** Steps back from the middle of what a reader takes for one character. */
function graphemeStart(text: string, index: number): number {
  graphemes ??= new Intl.Segmenter();
  return graphemes.segment(text).containing(index)?.index ?? 0;
}

/** Steps back from the middle of a surrogate pair. */
export function codePointStart(text: string, index: number): number {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index;
}

/** The start of a text that is longer than `length`, and `mark` after it. */
export function clip(text: string, length: number, mark = "…"): string {
  return text.length > length ? text.slice(0, codePointStart(text, length)) + mark : text;
}

/** About `length` characters of a text: its start if that has `index` in it, and else what is round `index`. */
export function clipAround(text: string, index: number, length: number): string {
  if (text.length <= length || index < length * 0.7) return clip(text, length);
  const start = codePointStart(text, Math.min(index - Math.floor(length / 3), text.length - length));
  return `…${clip(text.slice(start), length)}`;
}

/** A text with one space for each run of white space and control characters, and none at its ends. */
export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, " ").trim();
}

/** The start of a text's first line, in quotes, for a remark. */
export function quoted(text: string): string {
  const [line = ""] = text
    .slice(0, 200)
    .trim()
    .split(/[\r\n]/);
  return JSON.stringify(clip(line, 80));
}
