// A PDF has no such thing as raised or struck-out text, but only small type above the line, and a line through a word.
import { marked, writeMarks } from "../marks.js";
import { type Character, type Characters, heightOf } from "./characters.js";
import { type Box, boundsOf, OBJECT, objectsOn, pdfium } from "./pdfium.js";

const isLetter = ({ text }: Character): boolean => /[\p{L}\p{N}]/u.test(text);
const isAlike = (run: Character[]): boolean =>
  run.every((each) => Math.abs(heightOf(each) - heightOf(run[0] as Character)) < 0.1);

export function thinLinesOn(page: number): Box[] {
  const paths = objectsOn(page).filter((object) => pdfium._FPDFPageObj_GetType(object) === OBJECT.path);
  return paths.map(boundsOf).filter((line) => line.right - line.left < 3 !== heightOf(line) < 3);
}

/** The letter that stands for a run's line: one of the largest type, in the font that is least high. */
export function bodyOf(run: Character[], page: Characters): Character {
  if (isAlike(run)) return run[0] as Character;
  const sized = (run.some(isLetter) ? run.filter(isLetter) : run).map((each) => ({
    each,
    size: page.sizeAt(each.index),
  }));
  return sized.reduce((best, next) =>
    next.size > best.size * 1.05 ||
    (next.size > best.size * 0.95 && heightOf(next.each) < heightOf(best.each))
      ? next
      : best,
  ).each;
}

export function plainText(run: Character[]): string {
  const text = run.reduce(
    (words, { text, hasSpaceBefore }) => words + (hasSpaceBefore && words ? ` ${text}` : text),
    "",
  );
  // A ligature would hide its word from a search.
  return text.replace(/[\ufb00-\ufb06]/g, (ligature) => ligature.normalize("NFKC"));
}

export function markedText(run: Character[], body: Character, lines: Box[], page: Characters): string {
  const struck = new Set(lines.flatMap((line) => struckBy(line, run, body, page)));
  if (struck.size === 0 && isAlike(run)) return plainText(run);
  const [size, baseline] = [page.sizeAt(body.index), page.baselineAt(body.index)];
  const characters = run.map((character, at) => {
    const { index, text, hasSpaceBefore } = character;
    const rise = page.sizeAt(index) < 0.9 * size ? (page.baselineAt(index) - baseline) / size : 0;
    const marks = { struck: struck.has(character), superscript: rise > 0.06, subscript: rise < -0.06 };
    const isInStrike = hasSpaceBefore && marks.struck && struck.has(run[at - 1] as Character);
    return {
      ...character,
      text: marked(isInStrike ? ` ${text}` : text, marks),
      hasSpaceBefore: hasSpaceBefore && !isInStrike,
    };
  });
  return writeMarks(plainText(characters));
}

/** A line of a table or a chart runs on past the text. One that underlines a word, or makes a fraction, misses its letters. */
function struckBy(
  { left, right, top, bottom }: Box,
  run: Character[],
  body: Character,
  page: Characters,
): Character[] {
  const y = (top + bottom) / 2;
  if (y < body.bottom || y > body.top) return [];
  const covered = run.filter(
    (each) => left < (3 * each.left + each.right) / 4 && right > (each.left + 3 * each.right) / 4,
  );
  const letters = covered.filter(isLetter);
  const crossed = letters.filter(({ index }) => {
    const ink = page.inkAt(index);
    const size = page.sizeAt(index);
    // A letter whose font is lacking has no ink, and is taken to be as high as a capital.
    const bottom = heightOf(ink) > size / 10 ? ink.bottom : page.baselineAt(index);
    const top = heightOf(ink) > size / 10 ? ink.top : bottom + 0.7 * size;
    return y > bottom + (top - bottom) / 4 && y < top - (top - bottom) / 5;
  });
  const span = covered.reduce(
    (sum, each) => sum + each.right - each.left + (each.hasSpaceBefore ? heightOf(body) / 3 : 0),
    0,
  );
  // A lone letter with a bar is a sign, such as ħ.
  const isWord = crossed.length > 1 || /\d/.test(crossed[0]?.text ?? "");
  return isWord && crossed.length > letters.length / 2 && right - left < span + heightOf(body) ? covered : [];
}
