// JSON lines: a value on each line, or indented values that each open and close in the first column.
import { type Stretch, sizeOf, sizeOfAll } from "../text/stretch.js";
import type { Format } from "./part.js";
import { arrayPart } from "./values/json-part.js";
import { type JsonValue, parseLeniently } from "./values/parse.js";

/** A text is no JSON lines once it has this many more lines of something else than of JSON. */
const MAX_SURPLUS = 200;
const LIKE_A_VALUE =
  /^(?:\{.*\}|\[(?:[[\]{"\d\s-]|true|false|null).*(?<=\])|".*"|-?\d[\d.eE+-]*|true|false|null)$/s;
const LINE = /[^\r\n][^\r\n]*/g;
const CLOSING_LINE = /[\r\n][\]}](?=,?[ \t]*(?:[\r\n]|$))/g;
/** A code fence or a tag round the values. */
const WRAPPING = /^(?:(?:```|~~~)[`~]*\w*|<\/?[\w-]+>)$/;

export const findJsonLines: Format = (source, sections) => {
  const found = sections.flatMap((section) => linesIn(source.text, section) ?? []);
  if (found.length === 0) return { parts: [] };
  const [values, gaps] = [found.flatMap((each) => each.values), found.flatMap((each) => each.gaps)];
  return { parts: [arrayPart(source, values, gaps, "the array of its JSON lines")] };
};

function linesIn(text: string, section: Stretch): { values: JsonValue[]; gaps: Stretch[] } | undefined {
  const block = text.slice(section.start, section.end);
  const values: JsonValue[] = [];
  const gaps: Stretch[] = [];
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
      // After one that is broken, looking for the end of each would read the text again and again.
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
