// Renders JSON as a collapsible tree on the page of `toolpipe view`, with search matches highlighted.

import { counted, element, fold } from "./dom.js";
import { MAX_MATCHES, type Marking, matchesIn, withMarks } from "./matches.js";
import { longText, withShowMore } from "./show-more.js";

/** A number as it was written, since a double may not hold all its digits. */
class SourceNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/**
 * Where a match is in the tree: the index of a member at each level, and which match of that member's key or
 * value it is.
 */
interface TreeMatchPosition {
  path: number[];
  isInKey: boolean;
  nth: number;
}

/** How many lines of a tree are open at first. */
const OPEN_LINES = 24;
const LONG_STRING = 300;

/** Parses a text for `jsonTree`. Returns `undefined` if it is not JSON. */
export function parseTree(text: string): unknown {
  try {
    return JSON.parse(text, (_, each: unknown, context?: { source?: string }) =>
      typeof each === "number" ? new SourceNumber(context?.source ?? String(each)) : each,
    );
  } catch {
    return undefined;
  }
}

/**
 * Renders the tree, unfolded as far as the current match. `count` is the number of matches in the JSON's
 * text. Returns `undefined` if the tree has a different number, as when a match spans a key and its value, or
 * if it is nested too deeply.
 */
export function jsonTree(
  value: unknown,
  { pattern, current }: Marking,
  count: number,
): HTMLElement | undefined {
  try {
    const places = current === undefined ? undefined : placesIn(value, pattern);
    if (places && places.length !== count) return undefined;
    return element(
      "div",
      "json",
      treeNodeView(undefined, value, OPEN_LINES, pattern, places?.[current ?? 0]),
    );
  } catch {
    return undefined;
  }
}

function membersOf(value: unknown): [string, unknown][] {
  return typeof value === "object" && value !== null && !(value instanceof SourceNumber)
    ? Object.entries(value)
    : [];
}

const isLong = (value: unknown): value is string => typeof value === "string" && value.length > LONG_STRING;

/** Returns the text that is displayed for a value with no members. */
function leafText(value: unknown): string {
  return value instanceof SourceNumber ? value.text : isLong(value) ? value : JSON.stringify(value);
}

function placesIn(root: unknown, pattern: Marking["pattern"]): TreeMatchPosition[] {
  const [places, path]: [TreeMatchPosition[], number[]] = [[], []];
  function note(text: string, isInKey: boolean): void {
    if (!pattern || text.search(pattern) < 0) return;
    for (const nth of matchesIn(text, { pattern }, MAX_MATCHES - places.length).keys())
      places.push({ path: [...path], isInKey, nth });
  }
  function visit(value: unknown): void {
    const members = membersOf(value);
    if (members.length === 0) note(leafText(value), false);
    for (const [index, [key, member]] of members.entries()) {
      path.push(index);
      if (!Array.isArray(value)) note(key, true);
      visit(member);
      path.pop();
    }
  }
  visit(root);
  return places;
}

/**
 * Renders one value. `room` is how many lines it may take before it is folded. The `key` of an array's item
 * is its index.
 */
function treeNodeView(
  key: string | number | undefined,
  value: unknown,
  room: number,
  pattern: Marking["pattern"],
  place: TreeMatchPosition | undefined,
): HTMLElement {
  const [next, ...path] = place?.path ?? [];
  const marking = (isInKey: boolean): Marking => ({
    pattern,
    current: next === undefined && place?.isInKey === isInKey ? place.nth : undefined,
  });
  const name =
    key !== undefined &&
    element(
      "span",
      "key",
      ...(typeof key === "string" ? withMarks(key, marking(true)) : [String(key)]),
      ": ",
    );
  if (isLong(value)) {
    const summary = [
      name,
      element("span", "string", JSON.stringify(`${value.slice(0, 60)}…`)),
      sizeNote(value.length, "character"),
    ];
    const inside = (): HTMLElement[] => [
      element("div", "string", longText(value, matchesIn(value, marking(false)))),
    ];
    return fold(summary, inside, place?.isInKey === false);
  }
  const members = membersOf(value);
  if (members.length === 0) {
    const kind = typeof value === "string" ? "string" : "number";
    return element("div", "leaf", name, element("span", kind, ...withMarks(leafText(value), marking(false))));
  }
  const isList = Array.isArray(value);
  // The lines that are left after one for each member are divided equally among the members.
  const share = (room - members.length) / members.length;
  const inside = (from: number, to: number): HTMLElement[] =>
    members.slice(from, to).map(([inner, member], offset) => {
      const index = from + offset;
      return treeNodeView(
        isList ? index : inner,
        member,
        share,
        pattern,
        place && index === next ? { ...place, path } : undefined,
      );
    });
  // Also show the member that has the current match, and two on each side of it.
  const also: [number, number] | undefined = next === undefined ? next : [next - 2, next + 3];
  return fold(
    [name, isList ? "[…]" : "{…}", sizeNote(members.length, isList ? "item" : "key")],
    () => [
      withShowMore(
        members.length,
        { first: OPEN_LINES, step: 500, noun: isList ? "items" : "keys", also },
        inside,
      ),
    ],
    key === undefined || members.length <= room || next !== undefined,
  );
}

function sizeNote(count: number, noun: string): HTMLElement {
  return element("span", "faint", ` ${counted(count, noun)}`);
}
