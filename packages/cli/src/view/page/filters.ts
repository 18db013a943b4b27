// The controls above the page's list of calls: the search box, the filters and the sort order.
import type { CallCosts } from "./cost.js";
import type { CallSummary } from "./data.js";
import { byId, counted, formatCount } from "./dom.js";
import { patternOf } from "./matches.js";
import { type SearchSnippets, searchCalls } from "./search.js";

/** The figure that each order sorts by, largest first. Calls with equal figures stay in recorded order. */
const ORDERS: Record<string, (call: CallSummary) => number> = {
  recorded: () => 0,
  got: ({ got }) => got.text,
  sent: ({ sent }) => sent.text,
  media: ({ got }) => got.media,
  time: ({ durationMs }) => durationMs,
};

export type FilterChangeCause = "search" | "order" | "filter";

export class CallFilters {
  /** The latest search that has finished. */
  search: { query: string; pattern?: RegExp | undefined; hits?: SearchSnippets | undefined } = { query: "" };
  readonly #calls: CallSummary[];
  readonly #onChange: (cause: FilterChangeCause) => void;
  #only: CallCosts | undefined;
  #searching = new AbortController();

  constructor(calls: CallSummary[], onChange: (cause: FilterChangeCause) => void) {
    this.#calls = calls;
    this.#onChange = onChange;
    byId("error-count").textContent = formatCount(calls.filter(({ isError }) => isError).length);
    byId("changed-count").textContent = formatCount(calls.filter(({ isChanged }) => isChanged).length);
    for (const id of ["errors", "changed"]) byId(id).addEventListener("input", () => onChange("filter"));
    byId("order").addEventListener("input", () => onChange("order"));
    byId("search").addEventListener("input", () => this.#search(byId<HTMLInputElement>("search").value));
    byId("only").addEventListener("click", () => {
      this.showOnly(undefined);
      byId("calls").focus();
    });
  }

  /** Lists only the calls of one server or tool. `undefined` removes that filter. */
  showOnly(cost: CallCosts | undefined): void {
    this.#only = cost;
    Object.assign(byId("only"), { hidden: !cost, textContent: `Only ${cost?.name} ×` });
    this.#onChange("filter");
  }

  /** Returns the sorted indexes of the calls that pass the filters, and shows their number on the page. */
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
      passing.length === calls.length ? total : `${formatCount(passing.length)} of ${total}`;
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
