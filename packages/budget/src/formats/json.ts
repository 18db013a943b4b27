// Finds JSON objects and arrays, each alone in its block or with text or a code fence around it.
import { isRecord } from "@toolpipe/core/kit";
import { endOfContainer } from "../text/json-cursor.js";
import { largestOf, type OffsetRange, sizeOf, sizeOfAll, without } from "../text/range.js";
import type { DataFormat, DataPart, FoundParts, LineIndexedText } from "./part.js";
import { arrayPart, valuePart } from "./values/json-part.js";
import { type JsonValue, parseLeniently, parseStrictly, toStrictJson } from "./values/parse.js";

/** Matches a position at which an object or array may begin. */
const OPENING =
  /(?:\{(?=\s*(?:["}]|\/[/*]))|\[(?=\s*(?:[[\]{"\d-]|true|false|null|NaN|\/[/*])))(?<![^\s:>`].)/g;
/**
 * The limit on two counts. A block with more openings is JSON lines, a log or source code, and is skipped. If
 * a text has more arrays, they are the rows of one list, and not separate parts.
 */
const MAX_VALUES = 50;
/** Shorter JSON in the middle of a line, such as "[3]", belongs to its sentence. */
const MIN_INLINE_LENGTH = 200;
/**
 * Further into a block than this, JSON counts only at the start of a line or after a label. Elsewhere it is a
 * literal in source code.
 */
const MAX_LEAD = 2000;
const AFTER_LABEL = /[\r\n](?:[ \t\ufeff]{0,3}|[^\s"'][^\r\n=({]*[:>] ?)$/;
/**
 * An object that has this share of the size of all objects, and is unlike the others, is a part of its own
 * and not one of their records.
 */
const DOMINANT = 0.9;

/** Finds the JSON that makes up at least half of its block. */
export const findJson: DataFormat = (source, sections) => findJsonWithShare(source, sections, 0.5);

/** Finds JSON however little of its block it makes up. */
export const findJsonAmongWords: DataFormat = (source, sections) => findJsonWithShare(source, sections, 0);

/**
 * Finds the JSON in sections that have at least `minShare` of it. Usually each array is a part (a value that
 * jq can query), and the objects together form one array of records.
 */
function findJsonWithShare(source: LineIndexedText, sections: OffsetRange[], minShare: number): FoundParts {
  const remarks: string[] = [];
  const values = sections.flatMap((section) => {
    const { values, invalid } = valuesIn(source.text, section);
    const isMostly = (ranges: OffsetRange[], share: number): boolean =>
      sizeOfAll(ranges) >= sizeOf(section) * share;
    for (const { start, error } of isMostly([...values, ...invalid], 0.5) ? invalid : [])
      remarks.push(`The text from line ${source.lineAt(start)} looks like JSON, but is not valid: ${error}`);
    return isMostly(values, minShare) ? values : [];
  });
  const arrays = values.filter(({ value }) => Array.isArray(value));
  const alone = new Set(arrays.length <= MAX_VALUES ? arrays : []);
  const others = values.filter((value) => !alone.has(value));
  const largest = largestOf(others);
  if (largest && sizeOf(largest) >= sizeOfAll(others) * DOMINANT && !isLikeAnother(largest, others))
    alone.add(largest);
  const records = values.filter((value) => !alone.has(value));
  const parts = [...alone].map((value) => valuePart(source, value));
  return { parts: records.length > 0 ? [...parts, recordsPart(source, records, values)] : parts, remarks };
}

/** Whether another object has at least half of this one's keys. An array counts as being like the others. */
function isLikeAnother({ value: own }: JsonValue, all: JsonValue[]): boolean {
  if (!isRecord(own)) return true;
  const count = Object.keys(own).length;
  return all.some(
    ({ value }) =>
      value !== own &&
      isRecord(value) &&
      Object.keys(value).filter((key) => Object.hasOwn(own, key)).length * 2 >= count,
  );
}

function recordsPart(source: LineIndexedText, records: JsonValue[], all: JsonValue[]): DataPart {
  const [first, last] = [records[0], records.at(-1)] as [JsonValue, JsonValue];
  if (first === last) return valuePart(source, first);
  // Text between the records is a gap only if it has a word. Commas and code fences don't count.
  const gaps = without([{ start: first.start, end: last.end }], all).flatMap(({ start, end }) => {
    const lead = source.text.slice(start, end).search(/(?<![`\w])[\p{L}\p{N}]/u);
    return lead < 0 ? [] : [{ start: start + lead, end }];
  });
  return arrayPart(source, records, gaps, "the array of its blocks of JSON");
}

interface JsonInBlock {
  values: JsonValue[];
  invalid: (OffsetRange & { error: string })[];
}

/**
 * Finds the JSON values in a block. It returns none if the block looks like JSON lines: values follow one
 * another directly, or more than two objects start a line.
 */
function valuesIn(text: string, section: OffsetRange): JsonInBlock {
  const block = text.slice(section.start, section.end);
  const { values, invalid }: JsonInBlock = { values: [], invalid: [] };
  let [tries, objectLines] = [0, 0];
  OPENING.lastIndex = 0;
  for (let match = OPENING.exec(block); match; match = OPENING.exec(block)) {
    const start = section.start + match.index;
    const isRun = values.length > 0 && /^[\s,]*$/.test(text.slice(values.at(-1)?.end, start));
    if (match[0] === "{" && /^[\r\n]?$/.test(block[match.index - 1] ?? "")) objectLines++;
    if (++tries > MAX_VALUES || isRun || objectLines > 2) return { values: [], invalid };

    // Most JSON extends to its block's last bracket. Trying that first saves the search for its end.
    const last = section.start + block.lastIndexOf(match[0] === "{" ? "}" : "]") + 1;
    const whole = tries === 1 && last > start && parseStrictly(text, { start, end: last });
    const end = whole && "value" in whole ? last : (endOfContainer(text, start, section.end) ?? section.end);
    const found = whole && "value" in whole ? whole : parseLeniently(text, { start, end });
    const isLong = end - start >= MIN_INLINE_LENGTH;
    const isOwnLine = AFTER_LABEL.test(`\n${block.slice(Math.max(match.index - MAX_LEAD, 0), match.index)}`);
    const isInCode = match.index > MAX_LEAD && !isOwnLine;
    if ("error" in found) {
      if (isLong && isOwnLine && beginsAsJson(text.slice(start, end))) invalid.push({ start, end, ...found });
    } else if (!isInCode && (isLong || /^[ .]*(?:[\r\n<`]|$)/.test(text.slice(end, section.end))))
      values.push(found);
    OPENING.lastIndex = end - section.start;
  }
  return { values, invalid };
}

const SAMPLE_LENGTH = 2000;
const TOKEN = /"(?:[^"\\]|\\.)*"?|[-+.\deE\s{}[\],:]+|true|false|null|\w{1,4}$/gs;

/**
 * Whether the start of a text consists only of JSON's tokens. Python, JavaScript and a log's prefix soon have
 * some other token.
 */
function beginsAsJson(text: string): boolean {
  return toStrictJson(text.slice(0, SAMPLE_LENGTH)).replace(TOKEN, "") === "";
}
