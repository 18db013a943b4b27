// Small helpers for scanning text without parsing it.

import { parseJson } from "@toolpipe/core/internal";

/**
 * Decodes the inside of a JSON string. Returns `undefined` if it has no escapes, or an escape that JSON
 * doesn't allow.
 */
export function unescaped(raw: string): string | undefined {
  return raw.includes("\\") ? (parseJson(`"${raw}"`) as string | undefined) : undefined;
}

/** The text that a sticky (`y`) pattern matches at an index, if it matches there. */
export function matchAt(sticky: RegExp, text: string, at: number): string | undefined {
  sticky.lastIndex = at;
  return sticky.exec(text)?.[0];
}

/** The index of the closing quote, or of the line's end if that comes first. */
export function endOfQuoted(text: string, from: number, quote: string): number {
  for (let at = from; at < text.length; at++) {
    const character = text[at];
    if (character === "\n" || (character === quote[0] && text.startsWith(quote, at))) return at;
    if (character === "\\" && text[at + 1] !== "\n") at++;
  }
  return text.length;
}

/**
 * Like `matchAll`, but tests for a match first. `matchAll` copies the pattern, which costs more than
 * searching a short text.
 */
export function matchesIn(text: string, pattern: RegExp): Iterable<RegExpExecArray> {
  pattern.lastIndex = 0;
  if (!pattern.test(text)) return [];
  pattern.lastIndex = 0;
  return text.matchAll(pattern);
}
