// Turns a run of PDF characters into text, and detects superscripts, subscripts and struck-out words. A PDF
// doesn't record those. It has only small characters off the baseline, and lines that are drawn through
// words.
import { marked, writeMarks } from "../marks.js";
import { heightOf, type PdfCharacter, type PdfPageCharacters } from "./characters.js";
import { boundsOf, OBJECT, objectsOn, type PdfBox, pdfium } from "./pdfium.js";

const isAlphanumeric = ({ text }: PdfCharacter): boolean => /[\p{L}\p{N}]/u.test(text);
const hasUniformHeight = (run: PdfCharacter[]): boolean =>
  run.every((each) => Math.abs(heightOf(each) - heightOf(run[0] as PdfCharacter)) < 0.1);

/**
 * The boxes of the horizontal and vertical lines on a page: paths that are under 3 points in exactly one
 * direction.
 */
export function thinLinesOn(page: number): PdfBox[] {
  const paths = objectsOn(page).filter((object) => pdfium._FPDFPageObj_GetType(object) === OBJECT.path);
  return paths.map(boundsOf).filter((line) => line.right - line.left < 3 !== heightOf(line) < 3);
}

/**
 * The character that defines a run's normal size and baseline: a letter or digit of the largest font size,
 * and among those the one with the least height.
 */
export function bodyCharacterOf(run: PdfCharacter[], page: PdfPageCharacters): PdfCharacter {
  if (hasUniformHeight(run)) return run[0] as PdfCharacter;
  const sized = (run.some(isAlphanumeric) ? run.filter(isAlphanumeric) : run).map((each) => ({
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

export function plainText(run: PdfCharacter[]): string {
  const text = run.reduce(
    (words, { text, hasSpaceBefore }) => words + (hasSpaceBefore && words ? ` ${text}` : text),
    "",
  );
  // Ligatures are expanded, since a search would not find a word that has one.
  return text.replace(/[\ufb00-\ufb06]/g, (ligature) => ligature.normalize("NFKC"));
}

/**
 * A run's text, with tags round its struck-out, superscript and subscript characters. `body` comes from
 * `bodyCharacterOf`, and `lines` may strike text out.
 */
export function markedText(
  run: PdfCharacter[],
  body: PdfCharacter,
  lines: PdfBox[],
  page: PdfPageCharacters,
): string {
  const struck = new Set(lines.flatMap((line) => struckBy(line, run, body, page)));
  if (struck.size === 0 && hasUniformHeight(run)) return plainText(run);
  const [size, baseline] = [page.sizeAt(body.index), page.baselineAt(body.index)];
  const characters = run.map((character, at) => {
    const { index, text, hasSpaceBefore } = character;
    // How far the character is above the baseline, as a fraction of the font size. Only a smaller character
    // counts as raised or lowered.
    const rise = page.sizeAt(index) < 0.9 * size ? (page.baselineAt(index) - baseline) / size : 0;
    const marks = { struck: struck.has(character), superscript: rise > 0.06, subscript: rise < -0.06 };
    // A space between two struck-out characters is marked too, so that a phrase gets one pair of tags.
    const isSpaceStruck = hasSpaceBefore && marks.struck && struck.has(run[at - 1] as PdfCharacter);
    return {
      ...character,
      text: marked(isSpaceStruck ? ` ${text}` : text, marks),
      hasSpaceBefore: hasSpaceBefore && !isSpaceStruck,
    };
  });
  return writeMarks(plainText(characters));
}

/**
 * The characters of a run that a line strikes out. A line of a table or a chart doesn't count, because it
 * extends beyond the text. Nor does an underline or a fraction bar, because it misses the middle of the
 * letters.
 */
function struckBy(
  { left, right, top, bottom }: PdfBox,
  run: PdfCharacter[],
  body: PdfCharacter,
  page: PdfPageCharacters,
): PdfCharacter[] {
  const y = (top + bottom) / 2;
  if (y < body.bottom || y > body.top) return [];
  // The characters whose middle half the line spans.
  const covered = run.filter(
    (each) => left < (3 * each.left + each.right) / 4 && right > (each.left + 3 * each.right) / 4,
  );
  const letters = covered.filter(isAlphanumeric);
  const crossed = letters.filter(({ index }) => {
    const ink = page.inkAt(index);
    const size = page.sizeAt(index);
    // A letter whose font is missing has no drawn shape, and is assumed to be as high as a capital.
    const bottom = heightOf(ink) > size / 10 ? ink.bottom : page.baselineAt(index);
    const top = heightOf(ink) > size / 10 ? ink.top : bottom + 0.7 * size;
    return y > bottom + (top - bottom) / 4 && y < top - (top - bottom) / 5;
  });
  const span = covered.reduce(
    (sum, each) => sum + each.right - each.left + (each.hasSpaceBefore ? heightOf(body) / 3 : 0),
    0,
  );
  // A single letter with a bar through it is a symbol, such as h-bar in physics.
  const isWord = crossed.length > 1 || /\d/.test(crossed[0]?.text ?? "");
  return isWord && crossed.length > letters.length / 2 && right - left < span + heightOf(body) ? covered : [];
}
