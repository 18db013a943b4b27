// Long texts and lists, of which only a little is drawn at first.
import { button, type Child, element, inDigits } from "./dom.js";
import { type Match, marked } from "./matches.js";

interface Steps {
  /** How many things are shown at once, and how many more at least at each press of a button. */
  first: number;
  step: number;
  noun: string;
  /** Things further on that are shown at once too, from and to. */
  also?: [number, number] | undefined;
}

type Make = (from: number, to: number) => Child[];

/** Shows `count` things in steps. */
export function inSteps(count: number, steps: Steps, make: Make): HTMLElement {
  const { first, also: [from, to] = [0, 0] } = steps;
  if (from <= first * 2) return stretch(0, count, { ...steps, first: Math.max(first, to) }, make);
  return element(
    "span",
    "",
    stretch(0, from, steps, make),
    stretch(from, count, { ...steps, first: to - from }, make),
  );
}

function stretch(start: number, stop: number, { first, step, noun }: Steps, make: Make): HTMLElement {
  const shown = element("span", "");
  let length = 0;
  const more = Object.assign(button("", showMore), { className: "more" });
  const holder = element("span", "", shown, more);
  function showMore(): void {
    const from = start + length;
    length = Math.min(stop - start, length === 0 ? first : Math.max(length + step, length * 4));
    for (const child of make(from, start + length)) if (child) shown.append(child);
    more.textContent = `Show more (${inDigits(stop - start - length)} ${noun} left)`;
    if (start + length < stop) return;
    // The focus would be lost with the button.
    if (document.activeElement === more)
      Object.assign(shown, { tabIndex: -1 }).focus({ preventScroll: true });
    more.remove();
  }
  showMore();
  return holder;
}

/** How many characters are shown on either side of the current match. */
const AROUND = 300;

/** A text with its matches marked: its start, and the place of the current match. */
export function longText(text: string, matches: Match[]): HTMLElement {
  const start = /^(?:[^\n]*\n){12}/.exec(text.slice(0, 1000))?.[0].length ?? 1000;
  // What is only a little longer than its start is not worth a button.
  const first = text.length < start * 2 ? text.length : start;
  const current = matches.find(({ isCurrent }) => isCurrent);
  const also: Steps["also"] = current && [lineStartBefore(text, current.start), current.end + AROUND];
  return inSteps(text.length, { first, step: 50_000, noun: "characters", also }, (from, to) =>
    marked(text, matches, from, to),
  );
}

function lineStartBefore(text: string, offset: number): number {
  const from = Math.max(offset - AROUND, 0);
  return from + text.slice(from, offset).indexOf("\n") + 1;
}
