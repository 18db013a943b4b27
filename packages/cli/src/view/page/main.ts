// The script of the page that `toolpipe view` makes. It runs in a browser.
import { type Place, placeInAddress, remember } from "./address.js";
import { costView } from "./cost-view.js";
import type { Overview } from "./data.js";
import { byId, dataIn, element, notesOf } from "./dom.js";
import { type Cause, Filters } from "./filters.js";
import { listenToKeys } from "./keys.js";
import { CallList } from "./list.js";
import { OpenCall } from "./open-call.js";
import { rowOf } from "./row.js";

const { name, notes, calls } = dataIn<Overview>("overview");
const openCall = new OpenCall(calls);
const filters = new Filters(calls, onFilters);
const list = new CallList(
  byId("calls"),
  (index) => rowOf(calls, index, filters.search.pattern, filters.search.hits?.get(index)),
  go,
);
let summary: HTMLElement | undefined;
let shown: Place | undefined;
/** Whether a search has opened what is shown. The calls that it passes while the user types are no steps for Back. */
let isFromSearch = false;

function show(place: Place | undefined): void {
  shown = place;
  isFromSearch = false;
  const isListed = list.select(typeof place === "number" ? place : undefined);
  const isCall = typeof place === "number" && place < calls.length;
  byId("unlisted").hidden = !isCall || isListed;
  if (isCall) openCall.open(place);
  else if (place !== "summary") openCall.close(element("p", "faint", whyNoCall(place)));
  else {
    summary ??= costView(calls, (cost) => filters.showOnly(cost));
    openCall.close(summary);
  }
}

function whyNoCall(index: number | undefined): string {
  if (calls.length === 0) return "No call has been recorded yet.";
  return index === undefined ? "No call passes these filters." : `This recording has no call #${index + 1}.`;
}

function go(place: Place): void {
  remember(place, "pushState");
  show(place);
}

function onFilters(cause: Cause): void {
  const passing = filters.apply();
  list.show(passing);
  const stays = cause !== "order" && typeof shown === "number" && passing.includes(shown);
  const place = stays ? shown : passing[0];
  const [wasFromSearch, hasMoved] = [isFromSearch, place !== undefined && place !== placeInAddress()];
  if (place !== undefined)
    remember(place, cause === "search" && wasFromSearch ? "replaceState" : "pushState");
  if (cause === "search") byId<HTMLInputElement>("find").value = filters.search.query;
  show(place);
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
addEventListener("hashchange", () => show(placeInAddress() ?? 0));
listenToKeys({ move: (step) => list.move(step), stepMatch: (step) => openCall.step(step), showSummary });
list.show(filters.apply());
const start = placeInAddress() ?? 0;
remember(start, "replaceState");
show(start);
byId("calls").focus();
