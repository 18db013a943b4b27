import { collectGarbageOf } from "../../garbage.js";
import { shapesOf } from "../../map/shape.js";
import { type OffsetRange, sizeOf } from "../../text/range.js";
import type { DataPart } from "../part.js";
import { summaryOf } from "./json-part.js";
import { containersIn, type JsonValue, parseStrictly } from "./parse.js";

/**
 * Makes a part (data that jq can query) of text in another notation, such as YAML. The format has converted
 * it straight to JSON text, so that its numbers keep their digits.
 */
export function convertedPart(
  place: OffsetRange,
  json: string,
  details: Pick<DataPart, "subject" | "remarks" | "isLikeRecord" | "mayBeReadWhole">,
): DataPart {
  collectGarbageOf(json.length);
  const value = (): unknown => (parseStrictly(json, { start: 0, end: json.length }) as JsonValue).value;
  return {
    ...place,
    ...details,
    size: sizeOf(place),
    values: [],
    get summary() {
      return summaryOf(value());
    },
    objects: () => containersIn(json),
    shapes: () => shapesOf(value(), () => json),
    forJq: () => ({ json: new TextEncoder().encode(json) }),
  };
}
