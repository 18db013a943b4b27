// Arranges a PDF page's fragments (groups of adjacent words) as lines of plain text. A PDF has no structure,
// so rows and columns are inferred from positions. A table's columns are aligned with spaces, so that a debit
// and a credit can be told apart. Prose that is set in columns keeps the order in which the PDF draws it.
import { heightOf } from "./characters.js";
import type { PdfFragment } from "./fragments.js";

/**
 * A fragment that is more than this many times as wide as it is high is a line of prose, not a number or a
 * label.
 */
const PROSE_WIDTH = 9;
/** A column of prose, or of numbers, has at least this many lines. */
const PROSE_LINES = 4;
/** The approximate width of a character, as a fraction of its line's height. */
const CHARACTER_WIDTH = 0.45;
/**
 * The highest text column that a position on the page can map to, however small the font is. Only text to its
 * left can push a fragment further.
 */
const MAX_COLUMN = 300;

const middleOf = ({ top, bottom }: PdfFragment): number => (top + bottom) / 2;
const isProse = (fragment: PdfFragment): boolean =>
  fragment.right - fragment.left > PROSE_WIDTH * heightOf(fragment);

/**
 * Returns a page's text. `hasColumns` is set if the page has prose side by side, which is given one column
 * after the other.
 */
export function layOut(fragments: PdfFragment[]): { text: string; hasColumns: boolean } {
  const sections = sectionsOf(fragments.filter(({ isVertical }) => !isVertical));
  const lines = [...linesOf(sections.flatMap(rowsOf)), ...verticalLines(fragments)];
  return { text: lines.join("\n"), hasColumns: sections.length > 1 };
}

/**
 * Orders vertical writing as it is read: in horizontal bands from the top, and each band from right to left.
 */
function verticalLines(fragments: PdfFragment[]): string[] {
  const tiers: PdfFragment[][] = [];
  let bottom = Infinity;
  for (const line of fragments.filter(({ isVertical }) => isVertical).sort((a, b) => b.top - a.top)) {
    if (line.top <= bottom) tiers.push([]);
    tiers.at(-1)?.push(line);
    bottom = Math.min(bottom, line.bottom);
  }
  return tiers.flatMap((tier) => tier.sort((a, b) => b.left - a.left).map(({ text }) => text));
}

/**
 * Splits a page into its columns of prose. A "downward run" is a series of fragments that ends where the text
 * jumps back up the page. A run starts a new section only if it sets prose beside earlier prose, since a
 * table's cells jump up too, with shorter texts.
 */
function sectionsOf(fragments: PdfFragment[]): PdfFragment[][] {
  const downwardRuns: PdfFragment[][] = [];
  for (const [index, fragment] of fragments.entries()) {
    const last = fragments[index - 1];
    if (!last || middleOf(fragment) > last.top + heightOf(last)) downwardRuns.push([]);
    downwardRuns.at(-1)?.push(fragment);
  }
  const figures = downwardRuns.flatMap(columnOfFigures);
  const sections: PdfFragment[][] = [];
  for (const downwardRun of downwardRuns) {
    const open = sections.at(-1);
    if (!open || isNextColumn(downwardRun, open, figures)) sections.push(downwardRun);
    else for (const fragment of downwardRun) open.push(fragment);
  }
  return sections;
}

/**
 * The amounts or dates in a run, if it is a column of a table that is drawn a column at a time. Numbers that
 * count up by one are ignored, since they may be an article's line numbers.
 */
function columnOfFigures(downwardRun: PdfFragment[]): PdfFragment[] {
  const figures = downwardRun.filter((each) => !isProse(each) && /^\W*\d[^\p{L}]*$/u.test(each.text));
  const countsUp = figures.every(({ text }, index) => Number(text) - index === Number(figures[0]?.text));
  return figures.length >= PROSE_LINES && figures.length * 2 > downwardRun.length && !countsUp ? figures : [];
}

/**
 * Whether a run is a new column of prose beside `section`. Prose that shares its rows with `figures` is part
 * of a table instead.
 */
function isNextColumn(downwardRun: PdfFragment[], section: PdfFragment[], figures: PdfFragment[]): boolean {
  const sharesRow = (line: PdfFragment): boolean =>
    figures.some((figure) => Math.abs(middleOf(figure) - middleOf(line)) < heightOf(line) / 4);
  const prose = downwardRun.filter(isProse);
  if (prose.filter(sharesRow).length * 2 > prose.length) return false;
  // The section's lines of prose that are not above the start of this run.
  const earlier =
    prose.length > 0
      ? section.filter(
          (other) => isProse(other) && other.top < (downwardRun[0] as PdfFragment).top + heightOf(other),
        )
      : [];
  const beside = prose.filter((line) =>
    earlier.some((other) => Math.abs(middleOf(other) - middleOf(line)) < heightOf(line)),
  );
  // The last column of an article may have only a line or two. It counts if it is beside a full column.
  return (
    beside.length >= PROSE_LINES ||
    (beside.length * 2 >= downwardRun.length && earlier.length > 3 * PROSE_LINES)
  );
}

/** Groups fragments into rows from top to bottom, and sorts each row from left to right. */
function rowsOf(section: PdfFragment[]): PdfFragment[][] {
  const rows: PdfFragment[][] = [];
  for (const fragment of section.toSorted((a, b) => middleOf(b) - middleOf(a))) {
    const [first] = rows.at(-1) ?? [];
    if (!first || middleOf(first) - middleOf(fragment) > Math.min(heightOf(first), heightOf(fragment)) / 2)
      rows.push([]);
    rows.at(-1)?.push(fragment);
  }
  for (const row of rows) row.sort((a, b) => a.left - b.left);
  return rows.map((row, index) => withoutWordGaps(row, [rows[index - 1] ?? [], rows[index + 1] ?? []]));
}

/**
 * Joins fragments that are separated only by a wide space in a line of prose. Such a space is not a gap
 * between columns, because the lines above or below run across it.
 */
function withoutWordGaps(row: PdfFragment[], neighbours: PdfFragment[][]): PdfFragment[] {
  const joined: PdfFragment[] = [];
  for (const fragment of row) {
    const last = joined.at(-1);
    const crosses = (other: PdfFragment[]): boolean =>
      other.some(
        (each) => isProse(each) && each.left < (last as PdfFragment).right && each.right > fragment.left,
      );
    const isWordGap =
      last &&
      fragment.left - last.right < 2 * heightOf(last) &&
      neighbours.some(crosses) &&
      neighbours.every((other) => other.length < 2 || crosses(other));
    if (isWordGap)
      joined[joined.length - 1] = {
        ...last,
        right: Math.max(last.right, fragment.right),
        text: `${last.text} ${fragment.text}`,
      };
    else joined.push(fragment);
  }
  return joined;
}

/** Turns rows into lines of text, and pads the rows of tables so that their columns line up. */
function linesOf(rows: PdfFragment[][]): string[] {
  // A row with a single fragment, such as a lone total, belongs to the table above it. A line of prose ends
  // the table, unless it starts under one of the table's later columns.
  let above: PdfFragment[] | undefined;
  const tableRows = rows.filter((row) => {
    const [only] = row as [PdfFragment];
    const isUnderCell = above?.slice(1).some(({ left }) => Math.abs(left - only.left) < heightOf(only));
    if (row.length > 1) above = row;
    else if (isProse(only) && !isUnderCell) above = undefined;
    return above !== undefined;
  });
  const columns = columnsOf(tableRows.flat());
  return rows.map((row) =>
    row.reduce(
      (line, fragment) => `${line && `${line} `}`.padEnd(columns.get(fragment) ?? 0) + fragment.text,
      "",
    ),
  );
}

/**
 * Assigns each fragment the text column of its first character. The column is proportional to the fragment's
 * position, so that a table looks the same on its next page. But it is always to the right of every fragment,
 * in any row, that lies wholly to its left on the page, however narrow that fragment's font is.
 */
function columnsOf(fragments: PdfFragment[]): Map<PdfFragment, number> {
  const [byLeft, byRight] = [
    fragments.toSorted((a, b) => a.left - b.left),
    fragments.toSorted((a, b) => a.right - b.right),
  ];
  const heights = Float64Array.from(fragments, heightOf).sort();
  const unit = CHARACTER_WIDTH * (heights[heights.length >> 1] || 1);
  const columns = new Map<PdfFragment, number>();
  // `passed` counts the fragments that end to the left of this one. `free` is the first text column after all
  // of those, with a gap of two spaces.
  let [passed, free] = [0, 0];
  for (const fragment of byLeft) {
    for (let other = byRight[passed]; other && other.right < fragment.left; other = byRight[++passed])
      free = Math.max(free, (columns.get(other) ?? 0) + other.text.length + 2);
    const place = Math.round((fragment.left - (byLeft[0] as PdfFragment).left) / unit);
    columns.set(fragment, Math.max(Math.min(place, MAX_COLUMN), free));
  }
  return columns;
}
