import { element, fold, inSteps, longText } from "./dom.js";

/** A number as it was written, which a double may not hold. */
class Digits {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** How many lines of a tree are open at first. */
const OPEN_LINES = 24;
const LONG_STRING = 300;

/** JSON that folds; `undefined` if the text is none. */
export function jsonTree(text: string): HTMLElement | undefined {
  try {
    const value = JSON.parse(text, (_, each: unknown, context?: { source?: string }) =>
      typeof each === "number" ? new Digits(context?.source ?? String(each)) : each,
    );
    return element("div", "json", nodeOf(undefined, value, OPEN_LINES, true));
  } catch {
    return undefined;
  }
}

/** `room` is how many lines the value may take before it is folded. */
function nodeOf(key: string | undefined, value: unknown, room: number, isRoot = false): HTMLElement {
  const name = key !== undefined && element("span", "key", `${key}: `);
  if (typeof value === "string" && value.length > LONG_STRING) {
    const summary = [
      name,
      element("span", "string", JSON.stringify(`${value.slice(0, 60)}…`)),
      sizeNote(value.length, "character"),
    ];
    return fold(summary, () => [element("div", "string", longText(value))]);
  }
  if (value instanceof Digits) return element("div", "leaf", name, element("span", "number", value.text));
  const members = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (members.length === 0)
    return element(
      "div",
      "leaf",
      name,
      element("span", typeof value === "string" ? "string" : "number", JSON.stringify(value)),
    );
  const isList = Array.isArray(value);
  const share = (room - members.length) / members.length;
  const inside = (from: number, to: number): HTMLElement[] =>
    members.slice(from, to).map(([inner, member]) => nodeOf(inner, member, share));
  return fold(
    [name, isList ? "[…]" : "{…}", sizeNote(members.length, isList ? "item" : "key")],
    () => [inSteps(members.length, [OPEN_LINES, 500], isList ? "items" : "keys", inside)],
    isRoot || members.length <= room,
  );
}

function sizeNote(count: number, noun: string): HTMLElement {
  return element("span", "faint", ` ${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`);
}
