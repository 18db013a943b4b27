import { parseJson } from "@toolpipe/core/internal";

/** What the inside of a JSON string stands for; `undefined` if it has no escape, or one that is not JSON's. */
export function unescaped(raw: string): string | undefined {
  return raw.includes("\\") ? (parseJson(`"${raw}"`) as string | undefined) : undefined;
}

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

/** `matchAll` copies the expression, which costs more than a search of a short text. */
export function matchesIn(text: string, pattern: RegExp): Iterable<RegExpExecArray> {
  pattern.lastIndex = 0;
  if (!pattern.test(text)) return [];
  pattern.lastIndex = 0;
  return text.matchAll(pattern);
}
