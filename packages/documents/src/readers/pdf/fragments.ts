// Gathers the characters of a PDF's page into fragments: words that stand close together on one line.
import { type Character, Characters, heightOf, turned } from "./characters.js";
import type { Box, PdfPage } from "./pdfium.js";
import { bodyOf, markedText, plainText, thinLinesOn } from "./typography.js";

/** Words that stand close together. Their box is measured on the page as that is turned for reading. */
export interface Fragment extends Box {
  text: string;
  /** Set for words that run up or down the page, and so stand in no row. */
  isVertical: boolean;
}

/** A wider gap than this share of a line's height parts two cells. A space in a typewriter's font is a little narrower. */
const CELL_GAP = 0.7;
/** PDFium gives this in place of a hyphen at the end of a line. */
const LINE_END_HYPHEN = 2;
/** A turned text of up to this many characters may be a column's heading, and keeps its place. */
const MAX_TURNED_HEADING = 30;

/** In the order in which they were written. `struck` are the boxes of the page's marks that strike text out. */
export function fragmentsOf(handles: PdfPage, struck: Box[]): Fragment[] {
  const page = new Characters(handles.text);
  const lines = [...thinLinesOn(handles.page), ...struck].map((line) => turned(line, page.turns));
  const fragments: Fragment[] = [];
  let run: Character[] = [];
  /** `turns` is by how many quarters the run is turned against the rest of the page. */
  let [hasSpaceBefore, isLineOver, turns] = [false, false, 0];
  const endRun = (): void => {
    if (run.some(({ text }) => text.trim()))
      fragments.push(turns === 0 ? fragmentOf(run, lines, page) : turnedFragmentOf(run));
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
    const [last, next] = [run.length > 0 && turned(run.at(-1) as Box, turns), turned(character, turns)];
    if (
      !last ||
      !(isBeside(last, next, isLineOver) || (!isLineOver && isBelow(run.at(-1) as Character, character)))
    ) {
      endRun();
      turns = (page.turnsAt(index) - page.turns) & 3;
    }
    // PDFium may start a new line for a raised character.
    else if (isLineOver) character.hasSpaceBefore = next.left - last.right > heightOf(last) / 8;
    run.push(character);
    [hasSpaceBefore, isLineOver] = [false, code === LINE_END_HYPHEN];
  }
  endRun();
  return fragments;
}

/** Whether a character goes on in the line of the one before it. A script may run from the right, so the gap counts on either side. */
function isBeside(last: Box, next: Box, isLineOver: boolean): boolean {
  const gap = Math.max(next.left - last.right, last.left - next.right);
  const overlap = Math.min(last.top, next.top) - Math.max(last.bottom, next.bottom);
  const heights = [heightOf(last), heightOf(next)];
  return (
    gap <= Math.max(...heights) * CELL_GAP &&
    overlap >= Math.min(...heights) / 3 &&
    !(isLineOver && next.left <= last.left)
  );
}

/** Whether a character goes on in vertical writing. Elsewhere one below another is the next figure in a column. */
function isBelow(last: Character, next: Character): boolean {
  const isEastAsian = last.text >= "\u2e80" || next.text >= "\u2e80";
  // A comma and a full stop stand off the line's middle.
  const slack = heightOf(last) * (/[、。，．]/.test(last.text + next.text) ? 1 : 0.25);
  return isEastAsian && Math.abs(next.left - last.left) < slack && Math.abs(last.bottom - next.top) < slack;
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
  const text = plainText(run);
  return {
    left,
    right,
    bottom,
    top: bottom + right - left,
    text,
    isVertical: text.length > MAX_TURNED_HEADING,
  };
}

function fragmentOf(run: Character[], lines: Box[], page: Characters): Fragment {
  const [box, body] = [boxAround(run), bodyOf(run, page)];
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
