// This folder turns the JSON values that a format has found into parts: data that jq can query and a map can
// describe. jq is given JSON text and never a re-serialised value, so large numbers keep their digits.

import { isRecord } from "@toolpipe/core/kit";
import { mapOfLinesIn } from "../../map/gaps-map.js";
import { shapesOf } from "../../map/shape.js";
import { clip } from "../../slice.js";
import { type OffsetRange, sizeOfAll } from "../../text/range.js";
import { remarkOnLines } from "../counted-lines.js";
import type { DataPart, JsonInput, LineIndexedText } from "../part.js";
import { jsonAt } from "./input.js";
import { longStringIn } from "./long-string.js";
import { containersIn, type JsonValue } from "./parse.js";

const NON_STANDARD =
  "It is not strict JSON: in . NaN and Infinity are null, and comments and trailing commas are gone.";

export function valuePart(source: LineIndexedText, value: JsonValue): DataPart {
  const longString = (): ReturnType<typeof longStringIn> =>
    longStringIn(value.value, source.text.slice(value.start, value.end));
  return { ...partOf(source, [value], false, "its JSON"), longString };
}

/**
 * Makes one part that is the array of these values. `gaps` are the ranges of other text among them. They get
 * a warning and a map of their own, since a model could take them for records.
 */
export function arrayPart(
  source: LineIndexedText,
  values: JsonValue[],
  gaps: OffsetRange[],
  subject: string,
): DataPart {
  const part = partOf(source, values, true, subject);
  const [first] = gaps;
  if (!first) return part;
  const { text } = source;
  const count = gaps.reduce(
    (sum, { start, end }) => sum + (text.slice(start, end).match(/\S.*/g)?.length ?? 0),
    0,
  );
  const what = "Lines among the values that are no JSON, and so not in .";
  part.remarks.push({ text: remarkOnLines(source, what, { count, first }) });
  return { ...part, mapOfGaps: mapOfLinesIn(source, gaps) };
}

function partOf({ text }: LineIndexedText, values: JsonValue[], isArray: boolean, subject: string): DataPart {
  const isNonStandard = values.some((value) => value.isNonStandard);
  const root = isArray ? values.map(({ value }) => value) : values[0]?.value;
  function forJq(): JsonInput {
    const places = new Uint32Array(values.length * 2);
    for (const [index, { start, end }] of values.entries())
      [places[index * 2], places[index * 2 + 1]] = [start, end];
    return { places, isArray, isNonStandard };
  }
  return {
    start: values[0]?.start ?? 0,
    end: values.at(-1)?.end ?? 0,
    subject,
    summary: summaryOf(root),
    size: sizeOfAll(values),
    values,
    remarks: isNonStandard ? [{ text: NON_STANDARD }] : [],
    isLikeRecord: (line) => /^\s*(?:\{|\[\s*[[{])/.test(line),
    objects: () => values.reduce((sum, { start, end }) => sum + containersIn(text.slice(start, end)), 0),
    shapes: () => shapesOf(root, () => jsonAt(text, forJq())),
    forJq,
  };
}

export function summaryOf(root: unknown): string {
  return isRecord(root)
    ? `an object with ${clip(JSON.stringify(Object.keys(root).slice(0, 20)), 200)}`
    : `an array of ${(root as unknown[]).length}`;
}
