import { badgesOf } from "./call.js";
import type { CallSummary } from "./data.js";
import { element } from "./dom.js";

/** As the style sheet has it. */
const ROW_HEIGHT = 52;
const SPARE_ROWS = 10;

/** The list of calls. Only the rows in sight exist, so its speed doesn't depend on their number. */
export class CallList {
  readonly #box: HTMLElement;
  readonly #rows = element("div", "rows");
  readonly #calls: CallSummary[];
  readonly #onSelect: (index: number | undefined) => void;
  /** The indexes of the calls that pass the filters. */
  #shown: number[] = [];
  #position = -1;

  constructor(box: HTMLElement, calls: CallSummary[], onSelect: (index: number | undefined) => void) {
    this.#box = box;
    this.#calls = calls;
    this.#onSelect = onSelect;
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

  /** Shows the calls that pass, and selects `wanted` if it is among them, and else the first. Gives their number. */
  filter(passes: (call: CallSummary) => boolean, wanted = this.#shown[this.#position]): number {
    this.#shown = this.#calls.flatMap((call, index) => (passes(call) ? index : []));
    this.#rows.style.height = `${this.#shown.length * ROW_HEIGHT}px`;
    this.#select(Math.max(this.#shown.indexOf(wanted ?? -1), 0));
    return this.#shown.length;
  }

  move(step: number): void {
    const position = Math.max(Math.min(this.#position + step, this.#shown.length - 1), 0);
    if (position !== this.#position) this.#select(position);
  }

  #select(position: number): void {
    const [box, top] = [this.#box, position * ROW_HEIGHT];
    this.#position = position;
    box.scrollTop = Math.min(Math.max(box.scrollTop, top + ROW_HEIGHT - box.clientHeight), top);
    box.setAttribute("aria-activedescendant", `row-${position}`);
    this.#draw();
    this.#onSelect(this.#shown[position]);
  }

  #draw(): void {
    const { scrollTop, clientHeight } = this.#box;
    const first = Math.max(Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
    const inSight = this.#shown.slice(first, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS);
    this.#rows.replaceChildren(...inSight.map((index, offset) => this.#row(index, first + offset)));
  }

  #row(index: number, position: number): HTMLElement {
    const call = this.#calls[index] as CallSummary;
    const row = element(
      "div",
      "row",
      element("div", "", element("span", "tool", call.tool), ...badgesOf(call)),
      element(
        "div",
        "faint",
        `#${index + 1} · ${new Date(call.time).toLocaleTimeString()} · ${call.duration} · ${call.caller}`,
      ),
    );
    row.style.top = `${position * ROW_HEIGHT}px`;
    row.addEventListener("click", () => this.#select(position));
    return Object.assign(row, {
      id: `row-${position}`,
      role: "option",
      ariaSelected: String(position === this.#position),
      ariaPosInSet: String(position + 1),
      ariaSetSize: String(this.#shown.length),
    });
  }
}
