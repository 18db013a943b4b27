// The script of the page that `toolpipe view` makes. It runs in a browser.
import { callView, notesOf } from "./call.js";
import type { CallDetails, CallSummary, Overview } from "./data.js";
import { byId, dataIn, element } from "./dom.js";
import { CallList } from "./list.js";

const { name, notes, calls } = dataIn<Overview>("overview");
const search = byId<HTMLInputElement>("search");
const errors = byId<HTMLInputElement>("errors");
const changed = byId<HTMLInputElement>("changed");
const inWords = (count: number): string => count.toLocaleString("en");

function showCall(index: number | undefined): void {
  const [pane, summary] = [byId("call"), calls[index ?? -1]];
  const nothing = calls.length > 0 ? "No call passes these filters." : "No call has been recorded yet.";
  pane.replaceChildren(
    ...(summary ? callView(summary, dataIn<CallDetails>(`call-${index}`)) : [element("p", "faint", nothing)]),
  );
  pane.scrollTop = 0;
  if (index !== undefined) history.replaceState(null, "", `#${index + 1}`);
}

const list = new CallList(byId("calls"), calls, showCall);

function applyFilters(wanted?: number): void {
  const text = search.value.trim().toLowerCase();
  const passes = ({ tool, caller, outcome, isError, isChanged }: CallSummary): boolean =>
    (isError || !errors.checked) &&
    (isChanged || !changed.checked) &&
    `${tool} ${caller} ${outcome}`.toLowerCase().includes(text);
  const count = list.filter(passes, wanted);
  const total = `${inWords(calls.length)} call${calls.length === 1 ? "" : "s"}`;
  byId("count").textContent = count === calls.length ? total : `${inWords(count)} of ${total}`;
}

const showAddressed = (): void => applyFilters(Number(location.hash.slice(1)) - 1);

function onKey(event: KeyboardEvent): void {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const toList = (): void => byId("calls").focus();
  const actions: Record<string, () => void> =
    event.target === search
      ? { Enter: toList, Escape: toList, ArrowDown: toList }
      : {
          j: () => list.move(1),
          k: () => list.move(-1),
          e: () => errors.click(),
          c: () => changed.click(),
          "/": () => search.focus(),
          Escape: toList,
          ...(event.target === byId("calls") && { Enter: () => byId("call").focus() }),
        };
  const action = actions[event.key];
  if (action) event.preventDefault();
  action?.();
}

document.title = `${name} · toolpipe`;
byId("name").textContent = name;
byId("notes").append(...notesOf(notes));
byId("error-count").textContent = inWords(calls.filter(({ isError }) => isError).length);
byId("changed-count").textContent = inWords(calls.filter(({ isChanged }) => isChanged).length);
for (const input of [search, errors, changed]) input.addEventListener("input", () => applyFilters());
addEventListener("hashchange", showAddressed);
addEventListener("keydown", onKey);
showAddressed();
byId("calls").focus();
