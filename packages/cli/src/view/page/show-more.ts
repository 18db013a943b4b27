// Renders only the start of a long text or list on the page, with a "Show more" button for the rest.
import { button, type DomChild, element, formatCount } from "./dom.js";
import { type HighlightRange, marked } from "./matches.js";

interface ShowMoreOptions {
  /**
   * `first` is how many items are shown at the start, and `step` is the least that each press of the button
   * adds.
   */
  first: number;
  step: number;
  /** What the button calls the items, such as "characters". */
  noun: string;
  /** A later range of items, such as those round a search match, that is also shown at the start. */
  also?: [number, number] | undefined;
}

type RenderRange = (from: number, to: number) => DomChild[];

/** Renders `count` items in steps. `make` renders a range of them. */
export function withShowMore(count: number, steps: ShowMoreOptions, make: RenderRange): HTMLElement {
  const { first, also: [from, to] = [0, 0] } = steps;
  // A later range that is near the start is shown together with the start, with no button between them.
  if (from <= first * 2) return expandableRange(0, count, { ...steps, first: Math.max(first, to) }, make);
  return element(
    "span",
    "",
    expandableRange(0, from, steps, make),
    expandableRange(from, count, { ...steps, first: to - from }, make),
  );
}

/** Renders the items from `start` to `stop`, with one button. */
function expandableRange(
  start: number,
  stop: number,
  { first, step, noun }: ShowMoreOptions,
  make: RenderRange,
): HTMLElement {
  const shown = element("span", "");
  let length = 0;
  const more = Object.assign(button("", showMore), { className: "more" });
  const holder = element("span", "", shown, more);
  function showMore(): void {
    const from = start + length;
    length = Math.min(stop - start, length === 0 ? first : Math.max(length + step, length * 4));
    for (const child of make(from, start + length)) if (child) shown.append(child);
    more.textContent = `Show more (${formatCount(stop - start - length)} ${noun} left)`;
    if (start + length < stop) return;
    // Move the focus, which would be lost when the button is removed.
    if (document.activeElement === more)
      Object.assign(shown, { tabIndex: -1 }).focus({ preventScroll: true });
    more.remove();
  }
  showMore();
  return holder;
}

/** How many characters are shown on either side of the current match. */
const AROUND = 300;

/**
 * Renders a text with its matches highlighted. At first, only its start and the text round the current match
 * are shown.
 */
export function longText(text: string, matches: HighlightRange[]): HTMLElement {
  // The start is the first 12 lines, and at most 1,000 characters.
  const start = /^(?:[^\n]*\n){12}/.exec(text.slice(0, 1000))?.[0].length ?? 1000;
  // A text that is only a little longer than its start is shown whole, without a button.
  const first = text.length < start * 2 ? text.length : start;
  const current = matches.find(({ isCurrent }) => isCurrent);
  const also: ShowMoreOptions["also"] = current && [
    lineStartBefore(text, current.start),
    current.end + AROUND,
  ];
  return withShowMore(text.length, { first, step: 50_000, noun: "characters", also }, (from, to) =>
    marked(text, matches, from, to),
  );
}

function lineStartBefore(text: string, offset: number): number {
  const from = Math.max(offset - AROUND, 0);
  return from + text.slice(from, offset).indexOf("\n") + 1;
}
