// Finds the user's search phrase in a text, and highlights the matches, on the page of `toolpipe view`.
import type { DisplayPart } from "./data.js";
import { type DomChild, element } from "./dom.js";

export interface HighlightRange {
  start: number;
  end: number;
  isCurrent: boolean;
}

/** What to highlight in a piece of a call, and the index of the match there that is the current one. */
export interface Marking {
  pattern: RegExp | undefined;
  current?: number | undefined;
}

/** Matches beyond this number are neither counted nor highlighted. */
export const MAX_MATCHES = 10_000;

/** The most backslashes that one escape may have. Each level of JSON inside a JSON string doubles them. */
const MAX_ESCAPES = 16;

/**
 * Returns a case-insensitive pattern for the query that also matches JSON's escapes: `\"` for `"`, and
 * `\u00e9` for `é`.
 */
export function patternOf(query: string): RegExp | undefined {
  const source = query.trim().replace(/(\\*)([^\\]|$)/g, (_, run: string, character: string) => {
    const before = run ? `\\\\{${run.length},${run.length * MAX_ESCAPES + MAX_ESCAPES}}` : "";
    if (/^[\w ]?$/.test(character)) return before + character;
    const codes = new Set([character.toLowerCase(), character.toUpperCase()].map(codeOf));
    // After typed backslashes, any further ones belong to that run. Matching them twice would take
    // exponential time.
    const escapes = (least: number): string => (run ? "" : `\\\\{${least},${MAX_ESCAPES}}`);
    const plain = `${'"/'.includes(character) ? escapes(0) : ""}\\${codeOf(character)}`;
    return `${before}(?:${plain}|${escapes(1)}(?:${[...codes].join("|")}))`;
  });
  return source ? new RegExp(source, "gi") : undefined;
}

const codeOf = (character: string): string => `u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

export function matchesIn(text: string, { pattern, current }: Marking, most = MAX_MATCHES): HighlightRange[] {
  const matches: HighlightRange[] = [];
  for (const { index: start, 0: found } of pattern && most > 0 ? text.matchAll(pattern) : [])
    if (matches.push({ start, end: start + found.length, isCurrent: matches.length === current }) === most)
      break;
  return matches;
}

/** Renders a range of a text as text nodes, with a `<mark>` for each match. */
export function marked(text: string, matches: HighlightRange[], from = 0, to = text.length): DomChild[] {
  const children: DomChild[] = [];
  let done = from;
  for (const { start, end, isCurrent } of matches) {
    if (end <= from || start >= to) continue;
    const [first, last] = [Math.max(start, from), Math.min(end, to)];
    children.push(
      text.slice(done, first),
      element("mark", isCurrent ? "current" : "", text.slice(first, last)),
    );
    done = last;
  }
  return [...children, text.slice(done, to)];
}

export function withMarks(text: string, marking: Marking): DomChild[] {
  return marked(text, matchesIn(text, marking));
}

/** Returns the texts of a part that are searched: its URI, and its body unless that is base64. */
export function textsOf(
  { kind, body, uri = "" }: DisplayPart<number>,
  bodies: string[],
): [uri: string, body: string] {
  return [uri, (kind === "text" || kind === "json" ? bodies[body ?? -1] : undefined) ?? ""];
}
