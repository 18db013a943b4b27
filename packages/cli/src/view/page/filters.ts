// Which calls are listed, and in what order.
import type { Cost } from "./cost.js";
import type { CallSummary } from "./data.js";
import { byId, counted, inDigits } from "./dom.js";
import { patternOf } from "./matches.js";
import { type Hits, searchCalls } from "./search.js";

/** What each order sorts by, from the largest down. Calls that are equal stay as they were recorded. */
const ORDERS: Record<string, (call: CallSummary) => number> = {
  recorded: () => 0,
  got: ({ got }) => got.text,
  sent: ({ sent }) => sent.text,
  media: ({ got }) => got.media,
  time: ({ durationMs }) => durationMs,
};

export type Cause = "search" | "order" | "filter";

export class Filters {
  /** The latest search that has ended. */
  search: { query: string; pattern?: RegExp | undefined; hits?: Hits | undefined } = { query: "" };
  readonly #calls: CallSummary[];
  readonly #onChange: (cause: Cause) => void;
  #only: Cost | undefined;
  #searching = new AbortController();

  constructor(calls: CallSummary[], onChange: (cause: Cause) => void) {
    this.#calls = calls;
    this.#onChange = onChange;
    byId("error-count").textContent = inDigits(calls.filter(({ isError }) => isError).length);
    byId("changed-count").textContent = inDigits(calls.filter(({ isChanged }) => isChanged).length);
    for (const id of ["errors", "changed"]) byId(id).addEventListener("input", () => onChange("filter"));
    byId("order").addEventListener("input", () => onChange("order"));
    byId("search").addEventListener("input", () => this.#search(byId<HTMLInputElement>("search").value));
    byId("only").addEventListener("click", () => {
      this.showOnly(undefined);
      byId("calls").focus();
    });
  }

  /** Lists the calls of one server or tool alone. */
  showOnly(cost: Cost | undefined): void {
    this.#only = cost;
    Object.assign(byId("only"), { hidden: !cost, textContent: `Only ${cost?.name} ×` });
    this.#onChange("filter");
  }

  /** Gives the indexes of the calls that pass, and tells the user their number. */
  apply(): number[] {
    const calls = this.#calls;
    const [errors, changed] = ["errors", "changed"].map((id) => byId<HTMLInputElement>(id).checked);
    const figure = ORDERS[byId<HTMLSelectElement>("order").value] as (call: CallSummary) => number;
    const at = (index: number): CallSummary => calls[index] as CallSummary;
    const passing = (this.#only?.indexes ?? [...calls.keys()])
      .filter((index) => (at(index).isError || !errors) && (at(index).isChanged || !changed))
      .filter((index) => this.search.hits?.has(index) ?? true)
      .sort((a, b) => figure(at(b)) - figure(at(a)));
    const total = counted(calls.length, "call");
    byId("count").textContent =
      passing.length === calls.length ? total : `${inDigits(passing.length)} of ${total}`;
    return passing;
  }

  async #search(query: string): Promise<void> {
    this.#searching.abort();
    this.#searching = new AbortController();
    const pattern = patternOf(query);
    byId("count").textContent = "Searching…";
    const hits = pattern && (await searchCalls(this.#calls, pattern, this.#searching.signal));
    if (pattern && !hits) return;
    this.search = { query, pattern, hits };
    this.#onChange("search");
  }
}
