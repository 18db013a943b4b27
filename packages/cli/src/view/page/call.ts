// Renders one recorded call on the page: its facts and arguments, what each stage changed, and what the
// server sent beside what the model got.
import type { CallDetails, CallSide, CallSummary } from "./data.js";
import { element, fold, notesOf } from "./dom.js";
import type { CallMatch } from "./find.js";
import { partView } from "./part.js";
import { withShowMore } from "./show-more.js";

/** The badges for any outcome other than a success with content, and for a result that was changed. */
export function badgesOf({ outcome, isUsual, isError, isChanged }: CallSummary): HTMLElement[] {
  return [
    ...(isUsual ? [] : [element("span", `badge ${isError ? "error" : "other"}`, outcome)]),
    ...(isChanged ? [element("span", "badge changed", "changed")] : []),
  ];
}

/**
 * Renders the call with the matches of `pattern` highlighted, and unfolded as far as the current match,
 * `found`. `related` has the links to connected calls, such as those that read this call's stored result.
 */
export function callView(
  summary: CallSummary,
  call: CallDetails,
  related: HTMLElement[],
  pattern: RegExp | undefined,
  found: CallMatch | undefined,
): HTMLElement[] {
  const inside = (side: CallSide): HTMLElement[] => {
    const at = found?.side === side ? found.part : undefined;
    // The block with the current match is shown even if it is beyond the first 50.
    const also: [number, number] | undefined = at === undefined ? at : [at, at + 1];
    return [
      ...notesOf(side.notes),
      withShowMore(side.parts.length, { first: 50, step: 200, noun: "blocks", also }, (from, to) =>
        side.parts
          .slice(from, to)
          .map((part, offset) =>
            partView(part, call.bodies, { pattern, current: from + offset === at ? found?.nth : undefined }),
          ),
      ),
    ];
  };
  const column = (side: CallSide, className: string, more?: CallSide): HTMLElement => {
    const folded = more && fold([more.title], () => inside(more), found?.side === more);
    const section = element("section", className, element("h3", "", side.title), ...inside(side), folded);
    return Object.assign(section, { tabIndex: -1 });
  };
  const preview = element("span", "faint preview", summary.preview);
  const facts = [
    ["Time", new Date(summary.time).toLocaleString()],
    // `through` is the gateway tool, such as `call_tool`, by which this tool was called.
    ...(summary.through === undefined ? [] : [["Called through", summary.through]]),
    ...call.facts,
  ].map(([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value)));
  return [
    element("dl", "facts", ...facts),
    ...notesOf(call.notes),
    element(
      "section",
      "arguments",
      fold([call.arguments.title, preview], () => inside(call.arguments), found?.side === call.arguments),
    ),
    ...related,
    element("section", "stages", element("h3", "", "What each stage changed"), stagesView(call)),
    // The result that the host was `given` is folded away under what its model `got` of that.
    element("div", "sides", column(call.sent, "sent"), column(call.got, "got", call.given)),
  ];
}

function stagesView({ stages, noChangesText }: CallDetails): HTMLElement {
  if (stages.length === 0) return element("p", "faint", noChangesText);
  const rows = stages.map(({ name, reason, changes }) =>
    element(
      "tr",
      "",
      Object.assign(element("th", "", name), { scope: "row" }),
      element("td", "paths", changes.join(", ")),
      element("td", "", reason),
    ),
  );
  return element("table", "", element("tbody", "", ...rows));
}
