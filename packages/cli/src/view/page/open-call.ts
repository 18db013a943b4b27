// The pane of the page that shows the selected call, with the find box that steps through the matches in it.
import { badgesOf, callView } from "./call.js";
import type { CallDetails, CallSummary } from "./data.js";
import { byId, dataIn, element, formatCount } from "./dom.js";
import { type CallMatch, findIn } from "./find.js";
import { MAX_MATCHES, patternOf } from "./matches.js";
import { relatedCalls } from "./related.js";

export class OpenCall {
  readonly #calls: CallSummary[];
  readonly #box = byId<HTMLInputElement>("find");
  #open: { index: number; details: CallDetails } | undefined;
  #pattern: RegExp | undefined;
  #found: CallMatch[] = [];
  #current = 0;

  constructor(calls: CallSummary[]) {
    this.#calls = calls;
    this.#box.addEventListener("input", () => this.#find());
    byId("next").addEventListener("click", () => this.step(1));
    byId("previous").addEventListener("click", () => this.step(-1));
  }

  /** Shows a call, scrolled to the first match of the text in the find box. */
  open(index: number): void {
    const summary = this.#calls[index] as CallSummary;
    if (this.#open?.index !== index) this.#open = { index, details: dataIn<CallDetails>(`call-${index}`) };
    byId("title").replaceChildren(element("span", "tool", summary.tool), ...badgesOf(summary));
    byId("bar").hidden = false;
    byId("call").scrollTop = 0;
    this.#find();
  }

  /** Shows other content, such as the summary, instead of a call. */
  close(...shown: HTMLElement[]): void {
    this.#open = undefined;
    this.#found = [];
    byId("bar").hidden = true;
    byId("call").replaceChildren(...shown);
    byId("call").scrollTop = 0;
  }

  #find(): void {
    this.#pattern = patternOf(this.#box.value);
    this.#found = this.#open && this.#pattern ? findIn(this.#open.details, this.#pattern) : [];
    this.#current = 0;
    this.#draw();
  }

  /** Goes to the next or the previous match, and wraps round at the ends. */
  step(by: 1 | -1): void {
    if (this.#found.length === 0) return;
    this.#current = (this.#current + by + this.#found.length) % this.#found.length;
    this.#draw();
  }

  #draw(): void {
    if (!this.#open) return;
    const [{ index, details }, pane, count] = [this.#open, byId("call"), this.#found.length];
    const hadFocus = pane.contains(document.activeElement);
    const summary = this.#calls[index] as CallSummary;
    const related = relatedCalls(this.#calls, index);
    pane.replaceChildren(...callView(summary, details, related, this.#pattern, this.#found[this.#current]));
    if (hadFocus) pane.focus();
    pane.querySelector("mark.current")?.scrollIntoView({ block: "nearest" });
    const total = `${formatCount(count)}${count >= MAX_MATCHES ? " or more" : ""}`;
    byId("found").textContent =
      count > 0 ? `${formatCount(this.#current + 1)} of ${total}` : this.#pattern ? "No match" : "";
  }
}
