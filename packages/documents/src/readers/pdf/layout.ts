// Sets a page's fragments as lines of text. A table keeps its columns, by spaces, so that a debit and a credit don't read
// the same. Prose that is set in columns keeps the order in which it was written.
import { heightOf } from "./characters.js";
import type { Fragment } from "./fragments.js";

/** A fragment that is this many times as wide as it is high is a line of prose, and no figure or label. */
const PROSE_WIDTH = 9;
/** A column of prose has at least this many such lines. */
const PROSE_LINES = 4;
/** A character takes about this share of its line's height. */
const CHARACTER_WIDTH = 0.45;
/** No text is placed further right for its place on the page alone, however small its type is. */
const MAX_COLUMN = 300;

const middleOf = ({ top, bottom }: Fragment): number => (top + bottom) / 2;
const isProse = (fragment: Fragment): boolean =>
  fragment.right - fragment.left > PROSE_WIDTH * heightOf(fragment);

/** `hasColumns` tells that prose stands side by side, and is given one column after the other. */
export function layOut(fragments: Fragment[]): { text: string; hasColumns: boolean } {
  const sections = sectionsOf(fragments.filter(({ isVertical }) => !isVertical));
  const lines = [...linesOf(sections.flatMap(rowsOf)), ...verticalLines(fragments)];
  return { text: lines.join("\n"), hasColumns: sections.length > 1 };
}

/** Vertical writing is read from the right, in tiers from the top. */
function verticalLines(fragments: Fragment[]): string[] {
  const tiers: Fragment[][] = [];
  let bottom = Infinity;
  for (const line of fragments.filter(({ isVertical }) => isVertical).sort((a, b) => b.top - a.top)) {
    if (line.top <= bottom) tiers.push([]);
    tiers.at(-1)?.push(line);
    bottom = Math.min(bottom, line.bottom);
  }
  return tiers.flatMap((tier) => tier.sort((a, b) => b.left - a.left).map(({ text }) => text));
}

/** Parts a page where its text goes back up, to set more prose beside prose. A table's cells do so with shorter texts. */
function sectionsOf(fragments: Fragment[]): Fragment[][] {
  const descents: Fragment[][] = [];
  for (const [index, fragment] of fragments.entries()) {
    const last = fragments[index - 1];
    if (!last || middleOf(fragment) > last.top + heightOf(last)) descents.push([]);
    descents.at(-1)?.push(fragment);
  }
  const figures = descents.flatMap(columnOfFigures);
  const sections: Fragment[][] = [];
  for (const descent of descents) {
    const open = sections.at(-1);
    if (!open || isNextColumn(descent, open, figures)) sections.push(descent);
    else for (const fragment of descent) open.push(fragment);
  }
  return sections;
}

/** The amounts or dates of a table that is written a column at a time. Numbers that count up by one may be those of an article's lines. */
function columnOfFigures(descent: Fragment[]): Fragment[] {
  const figures = descent.filter((each) => !isProse(each) && /^\W*\d[^\p{L}]*$/u.test(each.text));
  const countsUp = figures.every(({ text }, index) => Number(text) - index === Number(figures[0]?.text));
  return figures.length >= PROSE_LINES && figures.length * 2 > descent.length && !countsUp ? figures : [];
}

function isNextColumn(descent: Fragment[], section: Fragment[], figures: Fragment[]): boolean {
  const sharesRow = (line: Fragment): boolean =>
    figures.some((figure) => Math.abs(middleOf(figure) - middleOf(line)) < heightOf(line) / 4);
  const prose = descent.filter(isProse);
  if (prose.filter(sharesRow).length * 2 > prose.length) return false;
  const earlier =
    prose.length > 0
      ? section.filter(
          (other) => isProse(other) && other.top < (descent[0] as Fragment).top + heightOf(other),
        )
      : [];
  const beside = prose.filter((line) =>
    earlier.some((other) => Math.abs(middleOf(other) - middleOf(line)) < heightOf(line)),
  );
  // The last column of an article may have only a line or two, and then stands beside a full one.
  return (
    beside.length >= PROSE_LINES || (beside.length * 2 >= descent.length && earlier.length > 3 * PROSE_LINES)
  );
}

/** From the top, and each from the left. */
function rowsOf(section: Fragment[]): Fragment[][] {
  const rows: Fragment[][] = [];
  for (const fragment of section.toSorted((a, b) => middleOf(b) - middleOf(a))) {
    const [first] = rows.at(-1) ?? [];
    if (!first || middleOf(first) - middleOf(fragment) > Math.min(heightOf(first), heightOf(fragment)) / 2)
      rows.push([]);
    rows.at(-1)?.push(fragment);
  }
  for (const row of rows) row.sort((a, b) => a.left - b.left);
  return rows.map((row, index) => withoutWordGaps(row, [rows[index - 1] ?? [], rows[index + 1] ?? []]));
}

/** A line of prose may have a wide space. That is no gap between columns, since the lines beside it run across it. */
function withoutWordGaps(row: Fragment[], neighbours: Fragment[][]): Fragment[] {
  const joined: Fragment[] = [];
  for (const fragment of row) {
    const last = joined.at(-1);
    const crosses = (other: Fragment[]): boolean =>
      other.some(
        (each) => isProse(each) && each.left < (last as Fragment).right && each.right > fragment.left,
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

function linesOf(rows: Fragment[][]): string[] {
  // A row with one fragment, such as a lone total, belongs to the table above it until prose follows that.
  let above: Fragment[] | undefined;
  const tableRows = rows.filter((row) => {
    const [only] = row as [Fragment];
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
 * The column of each fragment's first character. It is near the fragment's place on the page, so that a table's next page
 * looks alike. But it is always right of every text that lies wholly to its left, in any row, however narrow that text's type is.
 */
function columnsOf(fragments: Fragment[]): Map<Fragment, number> {
  const [byLeft, byRight] = [
    fragments.toSorted((a, b) => a.left - b.left),
    fragments.toSorted((a, b) => a.right - b.right),
  ];
  const heights = Float64Array.from(fragments, heightOf).sort();
  const unit = CHARACTER_WIDTH * (heights[heights.length >> 1] || 1);
  const columns = new Map<Fragment, number>();
  let [passed, free] = [0, 0];
  for (const fragment of byLeft) {
    for (let other = byRight[passed]; other && other.right < fragment.left; other = byRight[++passed])
      free = Math.max(free, (columns.get(other) ?? 0) + other.text.length + 2);
    const place = Math.round((fragment.left - (byLeft[0] as Fragment).left) / unit);
    columns.set(fragment, Math.max(Math.min(place, MAX_COLUMN), free));
  }
  return columns;
}
