// Finds JSON lines: one value on each line, or pretty-printed values that each open and close in the first
// column. Together they become one part (data that jq can query).

import { type OffsetRange, sizeOf, sizeOfAll } from "../text/range.js";
import type { DataFormat } from "./part.js";
import { arrayPart } from "./values/json-part.js";
import { type JsonValue, parseLeniently } from "./values/parse.js";

/** Parsing stops once a text has this many more lines that are not JSON than lines that are. */
const MAX_SURPLUS = 200;
const LIKE_A_VALUE =
  /^(?:\{.*\}|\[(?:[[\]{"\d\s-]|true|false|null).*(?<=\])|".*"|-?\d[\d.eE+-]*|true|false|null)$/s;
const LINE = /[^\r\n][^\r\n]*/g;
const CLOSING_LINE = /[\r\n][\]}](?=,?[ \t]*(?:[\r\n]|$))/g;
/** Matches a code fence or a tag that encloses the values. */
const WRAPPING = /^(?:(?:```|~~~)[`~]*\w*|<\/?[\w-]+>)$/;

export const findJsonLines: DataFormat = (source, sections) => {
  const found = sections.flatMap((section) => jsonLinesIn(source.text, section) ?? []);
  if (found.length === 0) return { parts: [] };
  const [values, gaps] = [found.flatMap((each) => each.values), found.flatMap((each) => each.gaps)];
  return { parts: [arrayPart(source, values, gaps, "the array of its JSON lines")] };
};

/**
 * Returns a section's values and the other lines (`gaps`) among them, or `undefined` if it is not mostly JSON
 * lines.
 */
function jsonLinesIn(
  text: string,
  section: OffsetRange,
): { values: JsonValue[]; gaps: OffsetRange[] } | undefined {
  const block = text.slice(section.start, section.end);
  const values: JsonValue[] = [];
  const gaps: OffsetRange[] = [];
  let mayBeIndented = true;
  LINE.lastIndex = 0;
  for (let match = LINE.exec(block); match; match = LINE.exec(block)) {
    const trimmed = match[0].trim();
    const line = trimmed.replace(/,$/, "");
    if (line === "" || WRAPPING.test(line)) continue;
    const start = section.start + match.index + match[0].indexOf(line);
    let found = LIKE_A_VALUE.test(line) && parseLeniently(text, { start, end: start + line.length });
    if (mayBeIndented && (line === "{" || line === "[")) {
      CLOSING_LINE.lastIndex = match.index;
      found =
        CLOSING_LINE.test(block) &&
        parseLeniently(text, { start, end: section.start + CLOSING_LINE.lastIndex });
      // Stop trying pretty-printed values after a broken one, or the search for each one's end would rescan
      // the text again and again.
      if (found && "value" in found) LINE.lastIndex = CLOSING_LINE.lastIndex;
      else mayBeIndented = false;
    }
    if (found && "value" in found) values.push(found);
    else gaps.push({ start, end: start + trimmed.length });
    if (gaps.length - values.length > MAX_SURPLUS) return undefined;
  }
  const covered = sizeOfAll(values) + values.length;
  const isData = values.length > (gaps.length > 0 ? 2 : 1) && covered * 2 >= sizeOf(section);
  return isData ? { values, gaps } : undefined;
}
