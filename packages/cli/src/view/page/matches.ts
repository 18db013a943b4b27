// Finding what the user has typed in a text, and marking it there.
import type { Part } from "./data.js";
import { type Child, element } from "./dom.js";

export interface Match {
  start: number;
  end: number;
  isCurrent: boolean;
}

/** What to mark in a piece of a call, and which of its matches is the current one, counted from 0. */
export interface Marking {
  pattern: RegExp | undefined;
  current?: number | undefined;
}

/** More matches than these are neither counted nor marked. */
export const MAX_MATCHES = 10_000;

/** Each JSON string that a text is inside doubles its backslashes. */
const MAX_ESCAPES = 16;

/** Matches the typed characters in either case, and as JSON may write them: `"` as `\"`, and `é` as `\u00e9`. */
export function patternOf(query: string): RegExp | undefined {
  const source = query.trim().replace(/(\\*)([^\\]|$)/g, (_, run: string, character: string) => {
    const before = run ? `\\\\{${run.length},${run.length * MAX_ESCAPES + MAX_ESCAPES}}` : "";
    if (/^[\w ]?$/.test(character)) return before + character;
    const codes = new Set([character.toLowerCase(), character.toUpperCase()].map(codeOf));
    // After typed backslashes, further ones are part of that run. To match them twice would take exponential time.
    const escapes = (least: number): string => (run ? "" : `\\\\{${least},${MAX_ESCAPES}}`);
    const plain = `${'"/'.includes(character) ? escapes(0) : ""}\\${codeOf(character)}`;
    return `${before}(?:${plain}|${escapes(1)}(?:${[...codes].join("|")}))`;
  });
  return source ? new RegExp(source, "gi") : undefined;
}

const codeOf = (character: string): string => `u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

export function matchesIn(text: string, { pattern, current }: Marking, most = MAX_MATCHES): Match[] {
  const matches: Match[] = [];
  for (const { index: start, 0: found } of pattern && most > 0 ? text.matchAll(pattern) : [])
    if (matches.push({ start, end: start + found.length, isCurrent: matches.length === current }) === most)
      break;
  return matches;
}

/** A stretch of a text as text nodes and marks. */
export function marked(text: string, matches: Match[], from = 0, to = text.length): Child[] {
  const children: Child[] = [];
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

export function withMarks(text: string, marking: Marking): Child[] {
  return marked(text, matchesIn(text, marking));
}

/** The texts of a part that are searched: its URI, and its body unless that is base64. */
export function textsOf(
  { kind, body, uri = "" }: Part<number>,
  bodies: string[],
): [uri: string, body: string] {
  return [uri, (kind === "text" || kind === "json" ? bodies[body ?? -1] : undefined) ?? ""];
}
