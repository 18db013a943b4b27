import type { CallDetails, CallSummary, Part, Side } from "./data.js";
import { button, element, fold, inSteps, longText } from "./dom.js";
import { jsonTree } from "./json-tree.js";

export function badgesOf({ outcome, isUsual, isError, isChanged }: CallSummary): HTMLElement[] {
  return [
    ...(isUsual ? [] : [element("span", `badge ${isError ? "error" : "other"}`, outcome)]),
    ...(isChanged ? [element("span", "badge changed", "changed")] : []),
  ];
}

export function notesOf(notes: string[]): HTMLElement[] {
  return notes.map((note) => element("p", "note", note));
}

/** All that is known of one call. */
export function callView(summary: CallSummary, call: CallDetails): HTMLElement[] {
  const inside = ({ notes, parts }: Side): HTMLElement[] => [
    ...notesOf(notes),
    inSteps(parts.length, [50, 200], "blocks", (from, to) =>
      parts.slice(from, to).map((part) => partView(part, call.bodies)),
    ),
  ];
  const column = (side: Side, name: string, more?: Side): HTMLElement =>
    element(
      "section",
      name,
      element("h3", "", side.title),
      ...inside(side),
      more && fold([more.title], () => inside(more)),
    );
  const json = call.bodies[call.arguments.parts[0]?.body ?? -1] ?? "";
  const preview = element("span", "faint preview", json.length > 100 ? `${json.slice(0, 100)}…` : json);
  const facts = [["Time", new Date(summary.time).toLocaleString()], ...call.facts].map(([name, value]) =>
    element("div", "", element("dt", "", name), element("dd", "", value)),
  );
  return [
    element("h2", "", element("span", "tool", summary.tool), ...badgesOf(summary)),
    element("dl", "facts", ...facts),
    ...notesOf(call.notes),
    element(
      "section",
      "arguments",
      fold([call.arguments.title, preview], () => inside(call.arguments)),
    ),
    element("section", "stages", element("h3", "", "What each stage changed"), stagesView(call.stages)),
    element("div", "sides", column(call.sent, "sent"), column(call.got, "got", call.given)),
  ];
}

function stagesView(stages: CallDetails["stages"]): HTMLElement {
  if (stages.length === 0) return element("p", "faint", "No stage changed the result.");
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

function partView({ kind, label, body, mimeType }: Part<number>, bodies: string[]): HTMLElement {
  const content = bodies[body ?? -1] ?? "";
  const head = element("div", "label", element("span", "", label));
  const framed = (...children: (HTMLElement | undefined)[]): HTMLElement =>
    element("div", "part", head, ...children);
  if (kind === "label") return framed();
  const source = (): string => `data:${mimeType};base64,${content}`;
  if (kind === "audio") return framed(Object.assign(element("audio", ""), { controls: true, src: source() }));
  if (kind === "image") {
    const image = Object.assign(element("img", ""), { alt: label, src: source() });
    image.addEventListener("load", () =>
      head.firstElementChild?.append(`, ${image.naturalWidth} × ${image.naturalHeight}`),
    );
    image.addEventListener("error", () =>
      image.replaceWith(element("p", "note", "These bytes are not a whole image.")),
    );
    return framed(image);
  }
  const tree = kind === "json" || /^\s*[[{]/.test(content) ? jsonTree(content) : undefined;
  const text = element(
    "div",
    "text",
    content === "" ? element("span", "faint", "(no characters)") : longText(content),
  );
  if (!tree) return framed(text);
  // A tree can't show the spaces, the order of numbered keys or a key that is there twice, which a model reads too.
  text.hidden = true;
  const toggle = button("As text", () => {
    [tree.hidden, text.hidden] = [text.hidden, tree.hidden];
    toggle.textContent = text.hidden ? "As text" : "As a tree";
  });
  head.append(toggle);
  return framed(tree, text);
}
