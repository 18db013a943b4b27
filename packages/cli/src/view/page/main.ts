// The script of the page that `toolpipe view` makes. This folder runs in a browser, and this file connects
// the list of calls, its filters, the open call and the summary. Recorded content is only ever put in text
// nodes and media elements, so that a tool result can't inject markup.
import { type PageSelection, selectionInAddress, writeAddress } from "./address.js";
import { costView } from "./cost-view.js";
import type { RecordingOverview } from "./data.js";
import { byId, dataIn, element, notesOf } from "./dom.js";
import { CallFilters, type FilterChangeCause } from "./filters.js";
import { listenToKeys } from "./keys.js";
import { CallList } from "./list.js";
import { OpenCall } from "./open-call.js";
import { rowOf } from "./row.js";

const { name, notes, calls } = dataIn<RecordingOverview>("overview");
const openCall = new OpenCall(calls);
const filters = new CallFilters(calls, onFilters);
const list = new CallList(
  byId("calls"),
  (index) => rowOf(calls, index, filters.search.pattern, filters.search.hits?.get(index)),
  go,
);
let summary: HTMLElement | undefined;
let shown: PageSelection | undefined;
/**
 * Whether a search has opened the current call. While the user goes on typing, the history entry is replaced,
 * so that Back skips the calls on the way.
 */
let isFromSearch = false;

function show(selection: PageSelection | undefined): void {
  shown = selection;
  isFromSearch = false;
  const isListed = list.select(typeof selection === "number" ? selection : undefined);
  const isCall = typeof selection === "number" && selection < calls.length;
  byId("unlisted").hidden = !isCall || isListed;
  if (isCall) openCall.open(selection);
  else if (selection !== "summary") openCall.close(element("p", "faint", whyNoCall(selection)));
  else {
    summary ??= costView(calls, (cost) => filters.showOnly(cost));
    openCall.close(summary);
  }
}

function whyNoCall(index: number | undefined): string {
  if (calls.length === 0) return "No call has been recorded yet.";
  return index === undefined ? "No call passes these filters." : `This recording has no call #${index + 1}.`;
}

function go(selection: PageSelection): void {
  writeAddress(selection, "pushState");
  show(selection);
}

function onFilters(cause: FilterChangeCause): void {
  const passing = filters.apply();
  list.show(passing);
  const stays = cause !== "order" && typeof shown === "number" && passing.includes(shown);
  const selection = stays ? shown : passing[0];
  const [wasFromSearch, hasMoved] = [
    isFromSearch,
    selection !== undefined && selection !== selectionInAddress(),
  ];
  if (selection !== undefined)
    writeAddress(selection, cause === "search" && wasFromSearch ? "replaceState" : "pushState");
  if (cause === "search") byId<HTMLInputElement>("find").value = filters.search.query;
  show(selection);
  isFromSearch = cause === "search" && (wasFromSearch || hasMoved);
}

function showSummary(): void {
  go("summary");
  byId("call").focus();
}

document.title = `${name} · toolpipe`;
byId("name").textContent = name;
byId("notes").append(...notesOf(notes));
byId("to-summary").addEventListener("click", showSummary);
byId("viewer").addEventListener("click", () => byId<HTMLDialogElement>("viewer").close());
addEventListener("hashchange", () => show(selectionInAddress() ?? 0));
listenToKeys({ move: (step) => list.move(step), stepMatch: (step) => openCall.step(step), showSummary });
list.show(filters.apply());
const start = selectionInAddress() ?? 0;
writeAddress(start, "replaceState");
show(start);
byId("calls").focus();
