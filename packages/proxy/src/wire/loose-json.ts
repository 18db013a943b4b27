import { endOfString } from "@toolpipe/core/internal";

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what JSON wants escaped
const CONTROL = /[\x00-\x1f]/g;

/**
 * JSON for what Python and hand-written serialisers send. Numbers that are not finite become strings, and control
 * characters in strings are escaped. A JSON5 parser would take both, but no raw line break, and it rounds numbers.
 * `hasBreakInString` says whether a string had any but a tab, which is how a line of a log that has landed in it shows.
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
