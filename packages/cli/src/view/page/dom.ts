// DOM and formatting helpers for the page of `toolpipe view`.

export type DomChild = Node | string | false | undefined;

/** Makes an element. A string becomes a text node, so nothing in a result is ever read as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: DomChild[]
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

/** Parses one of the blocks of JSON that are embedded in the page. */
export function dataIn<Type>(id: string): Type {
  return JSON.parse(byId(id).textContent ?? "");
}

/** Makes a `<details>` element whose content is rendered when it is first opened. */
export function fold(summary: DomChild[], inside: () => DomChild[], isOpen = false): HTMLDetailsElement {
  const details = element("details", "", element("summary", "", ...summary));
  const fill = (): void => void details.append(element("div", "inside", ...inside()));
  details.open = isOpen;
  if (isOpen) fill();
  else details.addEventListener("toggle", fill, { once: true });
  return details;
}

export function notesOf(notes: string[]): HTMLElement[] {
  return notes.map((note) => element("p", "note", note));
}

export const formatCount = (count: number): string => count.toLocaleString("en");

export const counted = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
