import { endOfContainer, replaceOutsideStrings } from "../text/json-cursor.js";
import { type Stretch, sizeOf } from "../text/stretch.js";

export interface JsonValue extends Stretch {
  /** Its text, which is valid JSON. */
  json: string;
  value: unknown;
}

export interface FoundJson {
  values: JsonValue[];
  /** Whether the values stand one after the other, as JSON lines do. */
  isSequence: boolean;
  /** What was mended or left out, or why there is no value. */
  remarks: string[];
}

/** The text that is looked through. */
export interface Reading {
  text: string;
  lineAt(offset: number): number;
}

/** How much text, and how many brackets that open no data, may come before the data. */
const MAX_LEAD = 2000;
const MAX_FALSE_STARTS = 8;
/** Where an object or array may begin. */
const OPENING =
  /(?<=^|[\s:>`])(?:\{(?=\s*(?:["}]|\/[/*]))|\[(?=\s*(?:[[\]{"\d-]|true|false|null|NaN|\/[/*])))/g;

/** The JSON that makes up most of a stretch of text: one value, or one after the other. Words or a fence may be round it. */
export function findJson(reading: Reading, stretch: Stretch): FoundJson {
  const single = singleValue(reading, stretch);
  if (single.values.length > 0) return single;
  return valueSequence(reading, stretch) ?? single;
}

function singleValue({ text, lineAt }: Reading, stretch: Stretch): FoundJson {
  const none: FoundJson = { values: [], isSequence: false, remarks: [] };
  const trimmedEnd = stretch.start + text.slice(stretch.start, stretch.end).trimEnd().length;
  let [passed, falseStarts] = [stretch.start, 0];
  const lead = text.slice(stretch.start, Math.min(stretch.start + MAX_LEAD, stretch.end));
  for (const { index } of lead.matchAll(OPENING)) {
    const start = stretch.start + index;
    if (start < passed) continue;
    if (falseStarts++ === MAX_FALSE_STARTS) break;
    // Most JSON goes on to the end of its block, and then needs no search for its closing bracket.
    const toTheEnd = falseStarts === 1 && attempt(text, { start, end: trimmedEnd });
    if (toTheEnd && "value" in toTheEnd) return { ...none, values: [toTheEnd] };
    const end = endOfContainer(text, start, stretch.end) ?? trimmedEnd;
    passed = end;
    if ((end - start) * 2 < sizeOf(stretch)) continue;
    const found = lenient(text, { start, end });
    if ("error" in found) {
      const place = `from line ${lineAt(start)}`;
      return { ...none, remarks: [`The text ${place} looks like JSON, but is not valid: ${found.error}`] };
    }
    // The first of some JSON lines may be the longest.
    if (/^,?\s*[[{]["\s{]/.test(text.slice(end, Math.min(end + 200, stretch.end)))) return none;
    return { ...none, values: [found], remarks: found.isMended ? [MENDED] : [] };
  }
  return none;
}

function attempt(
  text: string,
  stretch: Stretch,
  json = text.slice(stretch.start, stretch.end),
): JsonValue | { error: string } {
  try {
    return { start: stretch.start, end: stretch.end, json, value: JSON.parse(json) };
  } catch (error) {
    return { error: (error as Error).message };
  }
}

const MENDED =
  "It is not strict JSON: in . NaN and Infinity are null, and comments and trailing commas are gone.";
const OFF_SPEC = /"|NaN|-?Infinity|,(?=\s*[\]}])|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g;

/** Also takes what Python writes and what people type. */
function lenient(text: string, stretch: Stretch): (JsonValue & { isMended?: true }) | { error: string } {
  const strict = attempt(text, stretch);
  if ("value" in strict) return strict;
  const source = text.slice(stretch.start, stretch.end);
  const json = replaceOutsideStrings(source, OFF_SPEC, (found) => (/^[-NI]/.test(found) ? "null" : ""));
  const mended = json !== source && attempt(text, stretch, json);
  return mended && "value" in mended ? { ...mended, isMended: true } : strict;
}

/** A text is no sequence once it has this many more lines of something else than of JSON. */
const MAX_SURPLUS = 40;
const LIKE_A_VALUE =
  /^(?:\{.*\}|\[(?:[[\]{"\d\s-]|true|false|null).*(?<=\])|".*"|-?\d[\d.eE+-]*|true|false|null)$/s;
const LINE = /[^\r\n][^\r\n]*/g;
const CLOSING_LINE = /[\r\n][\]}](?=,?[ \t]*(?:[\r\n]|$))/g;

/** JSON lines, and indented values that each open and close in the first column. */
function valueSequence({ text, lineAt }: Reading, stretch: Stretch): FoundJson | undefined {
  const block = text.slice(stretch.start, stretch.end);
  const values: JsonValue[] = [];
  const others: number[] = [];
  let [isMended, mayBeIndented] = [false, true];
  LINE.lastIndex = 0;
  for (let match = LINE.exec(block); match; match = LINE.exec(block)) {
    const line = match[0].trim().replace(/,$/, "");
    if (line === "") continue;
    const start = stretch.start + match.index + match[0].indexOf(line);
    let found = LIKE_A_VALUE.test(line) && lenient(text, { start, end: start + line.length });
    if (mayBeIndented && (line === "{" || line === "[")) {
      CLOSING_LINE.lastIndex = match.index;
      found =
        CLOSING_LINE.test(block) && lenient(text, { start, end: stretch.start + CLOSING_LINE.lastIndex });
      // After one that is broken, looking for the end of each would read the text again and again.
      if (found && "value" in found) LINE.lastIndex = CLOSING_LINE.lastIndex;
      else mayBeIndented = false;
    }
    if (found && "value" in found) {
      values.push(found);
      isMended ||= !!found.isMended;
    } else others.push(start);
    if (others.length - values.length > MAX_SURPLUS) return undefined;
  }
  const covered = values.reduce((sum, value) => sum + sizeOf(value) + 1, 0);
  const isData = values.length > (others.length > 0 ? 2 : 1) && covered * 2 >= sizeOf(stretch);
  if (!isData) return undefined;
  const [first, last] = [values[0], values.at(-1)] as [JsonValue, JsonValue];
  const between = others.filter((start) => start > first.start && start < last.end);
  const remarks = isMended ? [MENDED] : [];
  if (between[0] !== undefined) {
    const place = `the first is line ${lineAt(between[0])}`;
    remarks.push(`Lines between the values that are no JSON, and so not in . : ${between.length}; ${place}.`);
  }
  return { values, isSequence: true, remarks };
}
