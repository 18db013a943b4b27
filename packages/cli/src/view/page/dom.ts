type Child = Node | string | false | undefined;

/** Makes an element. A string becomes a text node, so nothing in a result is ever read as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child !== false && child !== undefined));
  return made;
}

export function button(label: string, onClick: () => void): HTMLButtonElement {
  const made = element("button", "", label);
  made.addEventListener("click", onClick);
  return made;
}

export function byId<Type extends HTMLElement = HTMLElement>(id: string): Type {
  return document.getElementById(id) as Type;
}

/** Reads one of the page's blocks of data. */
export function dataIn<Type>(id: string): Type {
  return JSON.parse(byId(id).textContent ?? "");
}

/** A fold whose inside is made when it is first opened. */
export function fold(summary: Child[], inside: () => Child[], isOpen = false): HTMLDetailsElement {
  const details = element("details", "", element("summary", "", ...summary));
  const fill = (): void => void details.append(element("div", "inside", ...inside()));
  details.open = isOpen;
  if (isOpen) fill();
  else details.addEventListener("toggle", fill, { once: true });
  return details;
}

/** Shows `count` things, `first` of them at once and then at least `step` more at each press of a button. */
export function inSteps(
  count: number,
  [first, step]: [number, number],
  noun: string,
  make: (from: number, to: number) => Child[],
): HTMLElement {
  const [holder, shown] = [element("div", ""), element("div", "")];
  let end = 0;
  const more = button("", showMore);
  function showMore(): void {
    const from = end;
    end = Math.min(count, end === 0 ? first : Math.max(end + step, end * 4));
    for (const child of make(from, end)) if (child) shown.append(child);
    more.textContent = `Show more (${(count - end).toLocaleString("en")} ${noun} left)`;
    if (end < count) return;
    // The focus would be lost with the button.
    if (document.activeElement === more)
      Object.assign(shown, { tabIndex: -1 }).focus({ preventScroll: true });
    more.remove();
  }
  holder.append(shown, more);
  showMore();
  return holder;
}

export function longText(text: string): HTMLElement {
  const start = /^(?:[^\n]*\n){12}/.exec(text.slice(0, 1000))?.[0].length ?? 1000;
  // What is only a little longer than its start is not worth a button.
  const first = text.length < start * 2 ? text.length : start;
  return inSteps(text.length, [first, 50_000], "characters", (from, to) => [text.slice(from, to)]);
}
