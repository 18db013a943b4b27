import { endOfString } from "@toolpipe/core/internal";

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what JSON wants escaped
const CONTROL = /[\x00-\x1f]/g;

/**
 * Converts the almost-JSON that Python and hand-written serialisers send into strict JSON. `NaN` and
 * `Infinity` become strings, and raw control characters in strings are escaped. A JSON5 parser would accept
 * most of this, but not a raw line break, and it would round large numbers.
 *
 * `hasBreakInString` says whether a string had a control character other than a tab. That is a sign that a
 * line of the server's log was written into the middle of the message.
 */
export function toStrictJson(text: string): { json: string; hasBreakInString: boolean } {
  let hasBreakInString = false;
  const escaped = (character: string): string => {
    hasBreakInString ||= character !== "\t";
    return JSON.stringify(character).slice(1, -1);
  };
  const token = /"|(?<![\w.])([+-]?)(?:(nan)|inf(?:inity)?)\b/gi;
  const pieces: string[] = [];
  let copied = 0;
  for (let match = token.exec(text); match; match = token.exec(text)) {
    const [found, sign, nan] = match;
    if (found === '"') token.lastIndex = endOfString(text, match.index);
    const loose = text.slice(match.index, token.lastIndex);
    const strict =
      found === '"'
        ? loose.replace(CONTROL, escaped)
        : JSON.stringify(nan ? "NaN" : sign === "-" ? "-Infinity" : "Infinity");
    if (strict === loose) continue;
    pieces.push(text.slice(copied, match.index), strict);
    copied = token.lastIndex;
  }
  return { json: pieces.join("") + text.slice(copied), hasBreakInString };
}
