// Groups the characters of a PDF page into fragments: words that are close together on one line, such as a
// line of prose or a table's cell. layout.ts then arranges the fragments as text.
import { heightOf, type PdfCharacter, PdfPageCharacters, rotated } from "./characters.js";
import type { PdfBox, PdfPage } from "./pdfium.js";
import { bodyCharacterOf, markedText, plainText, thinLinesOn } from "./typography.js";

/**
 * Words that are close together on one line. The box is measured on the page as it is rotated for reading.
 */
export interface PdfFragment extends PdfBox {
  text: string;
  /** Set for text that runs up or down the page, and so belongs to no row. */
  isVertical: boolean;
}

/**
 * A gap wider than this fraction of the line's height separates two fragments. A space in a monospaced font
 * is a little narrower.
 */
const CELL_GAP = 0.7;
/** The character code that PDFium reports for a hyphen at the end of a line. */
const LINE_END_HYPHEN = 2;
/**
 * Rotated text of up to this many characters may be a column's heading, so it is placed in a row like other
 * text.
 */
const MAX_ROTATED_HEADING = 30;

/**
 * Returns a page's fragments, in the order in which the PDF draws them. `struck` has the boxes of the page's
 * strike-out annotations.
 */
export function fragmentsOf(handles: PdfPage, struck: PdfBox[]): PdfFragment[] {
  const page = new PdfPageCharacters(handles.text);
  const lines = [...thinLinesOn(handles.page), ...struck].map((line) => rotated(line, page.turns));
  const fragments: PdfFragment[] = [];
  /** The characters of the fragment that is being collected. */
  let run: PdfCharacter[] = [];
  /**
   * `isLineOver` is set if PDFium has reported a line break since the last character. `turns` is the number
   * of quarter turns by which the current run is rotated against the rest of the page.
   */
  let [hasSpaceBefore, isLineOver, turns] = [false, false, 0];
  const endRun = (): void => {
    if (run.some(({ text }) => text.trim()))
      fragments.push(turns === 0 ? fragmentOf(run, lines, page) : rotatedFragmentOf(run));
    run = [];
  };
  for (let index = 0; index < page.count; index++) {
    const code = page.codeAt(index);
    if (code <= 32 && code !== LINE_END_HYPHEN) {
      hasSpaceBefore = true;
      isLineOver ||= code === 10;
      continue;
    }
    const { left, top, right, bottom } = page.boxAt(index);
    const text = code === LINE_END_HYPHEN ? "-" : code > 0x10ffff ? "\ufffd" : String.fromCodePoint(code);
    const character = { left, top, right, bottom, text, index, hasSpaceBefore };
    const [last, next] = [run.length > 0 && rotated(run.at(-1) as PdfBox, turns), rotated(character, turns)];
    if (
      !last ||
      !(isBeside(last, next, isLineOver) || (!isLineOver && isBelow(run.at(-1) as PdfCharacter, character)))
    ) {
      endRun();
      turns = (page.turnsAt(index) - page.turns) & 3;
    }
    // PDFium may report a line break before a superscript, so the gap decides whether there is a space.
    else if (isLineOver) character.hasSpaceBefore = next.left - last.right > heightOf(last) / 8;
    run.push(character);
    [hasSpaceBefore, isLineOver] = [false, code === LINE_END_HYPHEN];
  }
  endRun();
  return fragments;
}

/**
 * Whether a character continues the line of the previous one. Some languages are written from right to left,
 * so the gap is measured on either side.
 */
function isBeside(last: PdfBox, next: PdfBox, isLineOver: boolean): boolean {
  const gap = Math.max(next.left - last.right, last.left - next.right);
  const overlap = Math.min(last.top, next.top) - Math.max(last.bottom, next.bottom);
  const heights = [heightOf(last), heightOf(next)];
  return (
    gap <= Math.max(...heights) * CELL_GAP &&
    overlap >= Math.min(...heights) / 3 &&
    !(isLineOver && next.left <= last.left)
  );
}

/**
 * Whether a character continues a line of vertical East Asian writing. In other text, a character below
 * another is the next number in a column.
 */
function isBelow(last: PdfCharacter, next: PdfCharacter): boolean {
  const isEastAsian = last.text >= "\u2e80" || next.text >= "\u2e80";
  // Commas and full stops are set off the centre of a vertical line, so they get more slack.
  const slack = heightOf(last) * (/[、。，．]/.test(last.text + next.text) ? 1 : 0.25);
  return isEastAsian && Math.abs(next.left - last.left) < slack && Math.abs(last.bottom - next.top) < slack;
}

function boxAround(run: PdfBox[]): PdfBox {
  let { left, right, top, bottom } = run[0] as PdfBox;
  for (const each of run) {
    [left, right] = [Math.min(left, each.left), Math.max(right, each.right)];
    [top, bottom] = [Math.max(top, each.top), Math.min(bottom, each.bottom)];
  }
  return { left, right, top, bottom };
}

/**
 * The fragment for a rotated run. Its box is a square at the bottom of the run, which puts a heading in the
 * row where it starts.
 */
function rotatedFragmentOf(run: PdfCharacter[]): PdfFragment {
  const { left, right, bottom } = boxAround(run);
  const text = plainText(run);
  return {
    left,
    right,
    bottom,
    top: bottom + right - left,
    text,
    isVertical: text.length > MAX_ROTATED_HEADING,
  };
}

function fragmentOf(run: PdfCharacter[], lines: PdfBox[], page: PdfPageCharacters): PdfFragment {
  // `body` is a character of the run's normal size, so that a superscript doesn't shift the fragment's row.
  const [box, body] = [boxAround(run), bodyCharacterOf(run, page)];
  // A run that is about two lines high or more, and higher than it is wide, is vertical writing.
  if (heightOf(box) > Math.max(1.9 * heightOf(body), box.right - box.left))
    return { ...box, text: plainText(run), isVertical: true };
  return {
    ...box,
    top: body.top,
    bottom: body.bottom,
    text: markedText(run, body, lines, page),
    isVertical: false,
  };
}
