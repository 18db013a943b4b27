// Shortens texts without splitting a character.

/** Created on first use, because that takes over 10 ms, which would otherwise be added to every start-up. */
let graphemes: Intl.Segmenter | undefined;

/** How far back to look for the end of a line or a word, as a share of the slice's length. */
const SLACK = 0.1;

/**
 * Returns the end of the longest slice of `text` from `start` that passes `fits`. The slice ends after a line
 * break if one is near, or else after a space, and never inside a character. Short slices are tried first, so
 * the time taken doesn't grow with the length of the text.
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
    // Each shorter slice is tested too, since it may cost more: a tokenizer may count more tokens, and the
    // numbers in its note may have more digits.
    if (length > 0 && passes(start + length)) return start + length;
  }
  // Even the first grapheme may not fit, if it has many code points. It is then split between code points.
  return end;
}

/** How many ends of lines are tried, and then how many spaces. */
const MAX_TRIES = 8;

/** Yields the lengths, of at most `most`, at which a text may be split, the best first. */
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

/** Moves an index back to the start of its grapheme, which is what a person sees as one character. */
function graphemeStart(text: string, index: number): number {
  graphemes ??= new Intl.Segmenter();
  return graphemes.segment(text).containing(index)?.index ?? 0;
}

/** Moves an index back if it is in the middle of a surrogate pair. */
export function codePointStart(text: string, index: number): number {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index;
}

/** Truncates a text that is longer than `length`, and appends `mark`. A shorter text is returned as it is. */
export function clip(text: string, length: number, mark = "…"): string {
  return text.length > length ? text.slice(0, codePointStart(text, length)) + mark : text;
}

/**
 * Returns about `length` characters of a text that include `index`: the start of the text if `index` is well
 * within that, or else the characters around `index`.
 */
export function clipAround(text: string, index: number, length: number): string {
  if (text.length <= length || index < length * 0.7) return clip(text, length);
  const start = codePointStart(text, Math.min(index - Math.floor(length / 3), text.length - length));
  return `…${clip(text.slice(start), length)}`;
}

/** Replaces each run of white space and control characters with one space, and trims the text. */
export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, " ").trim();
}

/** Quotes the start of a text's first line, for use in a message to the model. */
export function quoted(text: string): string {
  const [line = ""] = text
    .slice(0, 200)
    .trim()
    .split(/[\r\n]/);
  return JSON.stringify(clip(line, 80));
}
