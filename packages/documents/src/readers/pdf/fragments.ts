// Gathers the characters of a PDF's page into fragments: words that stand close together on one line.
import { marked, writeMarks } from "../marks.js";
import {
  type Box,
  boundsOf,
  floatAt,
  memory,
  OBJECT,
  objectsOn,
  type PdfPage,
  pdfium,
  scratch,
} from "./pdfium.js";

/** Its box is on the page as that is turned for reading. */
export interface Fragment extends Box {
  text: string;
  /** Set for words that run up or down the page, and so stand in no row. */
  isVertical: boolean;
}

interface Character extends Box {
  text: string;
  index: number;
  hasSpaceBefore: boolean;
}

/** A wider gap than this share of a line's height parts two cells. A space in a typewriter's font is a little narrower. */
const CELL_GAP = 0.7;
/** PDFium gives this in place of a hyphen at the end of a line. */
const LINE_END_HYPHEN = 2;
/** A turned text of up to this many characters may be a column's heading, and keeps its place. */
const MAX_TURNED_HEADING = 30;

export const heightOf = ({ top, bottom }: Box): number => top - bottom;

/** In the order in which they were written. `struck` are the boxes of the page's marks that strike text out. */
export function fragmentsOf({ page, text: handle }: PdfPage, struck: Box[]): Fragment[] {
  const count = pdfium._FPDFText_CountChars(handle);
  const turns = usualTurns(handle, count);
  const upright = (box: Box): Box => turned(box, turns);
  const lines = [...thinLinesOn(page), ...struck].map(upright);
  const baselineOf = ({ index }: Character): number => upright(originOf(handle, index)).bottom;
  const fragments: Fragment[] = [];
  let run: Character[] = [];
  let [hasSpaceBefore, isLineOver, runTurns] = [false, false, turns];
  const endRun = (): void => {
    if (run.length > 0)
      fragments.push(runTurns === turns ? fragmentOf(run, lines, baselineOf) : turnedFragmentOf(run));
    run = [];
  };
  for (let index = 0; index < count; index++) {
    const code = pdfium._FPDFText_GetUnicode(handle, index);
    if (code <= 32 && code !== LINE_END_HYPHEN) {
      hasSpaceBefore = true;
      isLineOver ||= code === 10;
      continue;
    }
    pdfium._FPDFText_GetLooseCharBox(handle, index, scratch);
    const { left, top, right, bottom } = upright({
      left: floatAt(0),
      top: floatAt(1),
      right: floatAt(2),
      bottom: floatAt(3),
    });
    const text = code === LINE_END_HYPHEN ? "-" : code > 0x10ffff ? "\ufffd" : String.fromCodePoint(code);
    const character = { left, top, right, bottom, text, index, hasSpaceBefore };
    const last = run.at(-1);
    const asWritten = (box: Box): Box => turned(box, (runTurns - turns) & 3);
    if (!last || !goesOn(asWritten(last), asWritten(character), isLineOver)) {
      endRun();
      runTurns = turnsOf(handle, index);
    }
    // PDFium may start a new line for a raised character.
    else if (isLineOver)
      character.hasSpaceBefore =
        asWritten(character).left - asWritten(last).right > heightOf(asWritten(last)) / 8;
    run.push(character);
    [hasSpaceBefore, isLineOver] = [false, code === LINE_END_HYPHEN];
  }
  endRun();
  return fragments;
}

/** A script may run from the right or from the top, so the gap counts on every side. */
function goesOn(last: Box, next: Box, isLineOver: boolean): boolean {
  const height = Math.max(heightOf(last), heightOf(next));
  const across = Math.max(next.left - last.right, last.left - next.right);
  const down = Math.max(last.bottom - next.top, next.bottom - last.top);
  if (across > height * CELL_GAP) return false;
  return isLineOver
    ? down < -Math.min(heightOf(last), heightOf(next)) / 3 && next.left > last.left
    : down < height;
}

function boxAround(run: Box[]): Box {
  let { left, right, top, bottom } = run[0] as Box;
  for (const each of run) {
    [left, right] = [Math.min(left, each.left), Math.max(right, each.right)];
    [top, bottom] = [Math.max(top, each.top), Math.min(bottom, each.bottom)];
  }
  return { left, right, top, bottom };
}

function turnedFragmentOf(run: Character[]): Fragment {
  const { left, right, bottom } = boxAround(run);
  const text = run
    .map(({ text, hasSpaceBefore }) => (hasSpaceBefore ? ` ${text}` : text))
    .join("")
    .trim();
  return {
    left,
    right,
    bottom,
    top: bottom + right - left,
    text,
    isVertical: text.length > MAX_TURNED_HEADING,
  };
}

function fragmentOf(run: Character[], lines: Box[], baselineOf: (character: Character) => number): Fragment {
  const box = boxAround(run);
  // The line's own size is that of its tallest letter. A bracket in a formula may be far taller.
  const body = run.reduce((tallest, each) =>
    (heightOf(each) > heightOf(tallest) * 1.01 || !isLetter(tallest)) && isLetter(each) ? each : tallest,
  );
  const height = heightOf(body);
  const isVertical = heightOf(box) > Math.max(1.9 * height, box.right - box.left);
  // A line of a table or a chart runs on past the text, and one that underlines it is lower.
  const strikes = lines.filter(
    ({ left, right, top, bottom }) =>
      left > box.left - height &&
      right < box.right + height &&
      Math.abs((top + bottom) / 2 - (body.bottom + 0.47 * height)) < 0.17 * height,
  );
  const isStruckAt = (x: number): boolean => strikes.some(({ left, right }) => left < x && x < right);
  let [text, wasStruck] = ["", false];
  for (const character of run) {
    const struck = strikes.length > 0 && isStruckAt((character.left + character.right) / 2);
    const isSmall = !isVertical && heightOf(character) < 0.9 * height;
    const rise = isSmall ? (baselineOf(character) - baselineOf(body)) / height : 0;
    if (character.hasSpaceBefore && text !== "") text += struck && wasStruck ? marked(" ", { struck }) : " ";
    text +=
      struck || rise !== 0
        ? marked(character.text, { struck, superscript: rise > 0.05, subscript: rise < -0.05 })
        : character.text;
    wasStruck = struck;
  }
  // A ligature would hide its word from a search.
  const words = writeMarks(text).replace(/[\ufb00-\ufb06]/g, (ligature) => ligature.normalize("NFKC"));
  return { ...box, ...(!isVertical && { top: body.top, bottom: body.bottom }), text: words, isVertical };
}

const isLetter = ({ text }: Character): boolean => /[\p{L}\p{N}]/u.test(text);

function originOf(text: number, index: number): Box {
  pdfium._FPDFText_GetCharOrigin(text, index, scratch, scratch + 8);
  const [x, y] = [memory().getFloat64(scratch, true), memory().getFloat64(scratch + 8, true)];
  return { left: x, right: x, top: y, bottom: y };
}

/** By how many quarters a character is turned. */
function turnsOf(text: number, index: number): number {
  return Math.round(pdfium._FPDFText_GetCharAngle(text, index) / (Math.PI / 2)) & 3;
}

/** By how many quarters most of a page's text is turned, as a wide table's is. */
function usualTurns(text: number, count: number): number {
  const votes = [0, 0, 0, 0];
  for (let index = 0; index < count; index += Math.ceil(count / 50)) {
    const turns = turnsOf(text, index);
    // The spaces and line breaks that PDFium adds have no direction.
    if (pdfium._FPDFText_GetUnicode(text, index) > 32) votes[turns] = (votes[turns] as number) + 1;
  }
  return votes.indexOf(Math.max(...votes));
}

/** A box on a page that is turned back by this many quarters. */
function turned(box: Box, turns: number): Box {
  return turns === 0
    ? box
    : turned({ left: -box.top, right: -box.bottom, top: box.right, bottom: box.left }, turns - 1);
}

/** A PDF has no such thing as struck-out text, but only a line that is drawn through it. */
function thinLinesOn(page: number): Box[] {
  const paths = objectsOn(page).filter((object) => pdfium._FPDFPageObj_GetType(object) === OBJECT.path);
  return paths.map(boundsOf).filter((line) => line.right - line.left < 3 !== heightOf(line) < 3);
}
