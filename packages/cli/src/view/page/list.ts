import { element } from "./dom.js";

/** In pixels. It has to match the style sheet. */
const ROW_HEIGHT = 68;
/** How many rows are drawn beyond each end of the visible ones. */
const SPARE_ROWS = 10;

/**
 * The list of calls on the page of `toolpipe view`. Only the visible rows are in the DOM, so its speed
 * doesn't depend on the number of calls.
 */
export class CallList {
  readonly #box: HTMLElement;
  readonly #rows = element("div", "rows");
  readonly #rowOf: (index: number) => HTMLElement;
  readonly #onPick: (index: number) => void;
  /** The indexes of the calls that are listed, in their order. */
  #shown: number[] = [];
  #selected: number | undefined;
  /** The position of the row that was selected last, from which the keys move; -1 if there is none. */
  #position = -1;

  constructor(box: HTMLElement, rowOf: (index: number) => HTMLElement, onPick: (index: number) => void) {
    this.#box = box;
    this.#rowOf = rowOf;
    this.#onPick = onPick;
    box.append(this.#rows);
    box.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(box);
    box.addEventListener("keydown", (event) => {
      const page = Math.max(Math.floor(box.clientHeight / ROW_HEIGHT), 1);
      const step = {
        ArrowDown: 1,
        ArrowUp: -1,
        PageDown: page,
        PageUp: -page,
        Home: -Infinity,
        End: Infinity,
      }[event.key];
      if (step === undefined) return;
      event.preventDefault();
      this.move(step);
    });
  }

  show(indexes: number[]): void {
    this.#shown = indexes;
    this.#position = -1;
    this.#rows.style.height = `${indexes.length * ROW_HEIGHT}px`;
    this.#draw();
  }

  /** Marks a call's row and scrolls to it. Gives `false` if the call is not listed. */
  select(index: number | undefined): boolean {
    const [box, position] = [this.#box, this.#shown.indexOf(index ?? -1)];
    this.#selected = index;
    box.removeAttribute("aria-activedescendant");
    if (position >= 0) {
      const top = position * ROW_HEIGHT;
      this.#position = position;
      box.scrollTop = Math.min(Math.max(box.scrollTop, top + ROW_HEIGHT - box.clientHeight), top);
      box.setAttribute("aria-activedescendant", `row-${position}`);
    }
    this.#draw();
    return position >= 0;
  }

  move(step: number): void {
    const index = this.#shown[Math.max(Math.min(this.#position + step, this.#shown.length - 1), 0)];
    if (index !== undefined && index !== this.#selected) this.#onPick(index);
  }

  #draw(): void {
    const { scrollTop, clientHeight } = this.#box;
    const first = Math.max(Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
    const inSight = this.#shown.slice(first, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS);
    this.#rows.replaceChildren(...inSight.map((index, offset) => this.#row(index, first + offset)));
  }

  #row(index: number, position: number): HTMLElement {
    const row = this.#rowOf(index);
    row.style.top = `${position * ROW_HEIGHT}px`;
    row.addEventListener("click", () => this.#onPick(index));
    return Object.assign(row, {
      id: `row-${position}`,
      role: "option",
      ariaSelected: String(index === this.#selected),
      ariaPosInSet: String(position + 1),
      ariaSetSize: String(this.#shown.length),
    });
  }
}
