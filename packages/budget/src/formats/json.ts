// JSON: objects and arrays, each alone in its block or with words or a fence round it.
import { isRecord } from "@toolpipe/core/kit";
import { endOfContainer } from "../text/json-cursor.js";
import { largestOf, type Stretch, sizeOf, sizeOfAll, without } from "../text/stretch.js";
import type { Format, Found, LinedText, Part } from "./part.js";
import { arrayPart, valuePart } from "./values/json-part.js";
import { type JsonValue, mended, parseLeniently, parseStrictly } from "./values/parse.js";

/** Where an object or array may begin. */
const OPENING =
  /(?:\{(?=\s*(?:["}]|\/[/*]))|\[(?=\s*(?:[[\]{"\d-]|true|false|null|NaN|\/[/*])))(?<![^\s:>`].)/g;
/** A block with more openings than this is JSON lines, a log or source code. More arrays than this are rows. */
const MAX_VALUES = 50;
/** Shorter JSON in the middle of a line, such as "[3]", is a piece of its sentence. */
const MIN_INLINE_LENGTH = 200;
/** Further down than this, JSON counts only at the start of a line or after a label. Elsewhere it is a literal in source code. */
const MAX_LEAD = 2000;
const AFTER_LABEL = /[\r\n](?:[ \t\ufeff]{0,3}|[^\s"'][^\r\n=({]*[:>] ?)$/;
/** An object that is this share of all objects, and is unlike the others, is no record among them. */
const DOMINANT = 0.9;

/** The JSON that makes up most of its block. */
export const findJson: Format = (source, sections) => find(source, sections, 0.5);

export const findJsonAmongWords: Format = (source, sections) => find(source, sections, 0);

function find(source: LinedText, sections: Stretch[], minShare: number): Found {
  const remarks: string[] = [];
  const values = sections.flatMap((section) => {
    const { values, invalid } = valuesIn(source.text, section);
    const isMostly = (stretches: Stretch[], share: number): boolean =>
      sizeOfAll(stretches) >= sizeOf(section) * share;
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

/** Whether another object has at least half of this one's keys. */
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

function recordsPart(source: LinedText, records: JsonValue[], all: JsonValue[]): Part {
  const [first, last] = [records[0], records.at(-1)] as [JsonValue, JsonValue];
  if (first === last) return valuePart(source, first);
  const gaps = without([{ start: first.start, end: last.end }], all).flatMap(({ start, end }) => {
    const lead = source.text.slice(start, end).search(/(?<![`\w])[\p{L}\p{N}]/u);
    return lead < 0 ? [] : [{ start: start + lead, end }];
  });
  return arrayPart(source, records, gaps, "the array of its blocks of JSON");
}

interface InBlock {
  values: JsonValue[];
  invalid: (Stretch & { error: string })[];
}

/** The values in a block; none if they stand one after the other, as JSON lines do. */
function valuesIn(text: string, section: Stretch): InBlock {
  const block = text.slice(section.start, section.end);
  const { values, invalid }: InBlock = { values: [], invalid: [] };
  let [tries, objectLines] = [0, 0];
  OPENING.lastIndex = 0;
  for (let match = OPENING.exec(block); match; match = OPENING.exec(block)) {
    const start = section.start + match.index;
    const isRun = values.length > 0 && /^[\s,]*$/.test(text.slice(values.at(-1)?.end, start));
    if (match[0] === "{" && /^[\r\n]?$/.test(block[match.index - 1] ?? "")) objectLines++;
    if (++tries > MAX_VALUES || isRun || objectLines > 2) return { values: [], invalid };

    // Most JSON goes on to its block's last bracket, and then needs no search for its end.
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

/** Whether a text starts with nothing but JSON's tokens. Python, JavaScript and a log's prefix soon have another. */
function beginsAsJson(text: string): boolean {
  return mended(text.slice(0, SAMPLE_LENGTH)).replace(TOKEN, "") === "";
}
