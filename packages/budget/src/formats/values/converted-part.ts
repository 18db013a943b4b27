import { collectGarbageOf } from "../../garbage.js";
import { shapesOf } from "../../map/shape.js";
import { type Stretch, sizeOf } from "../../text/stretch.js";
import type { Part } from "../part.js";
import { summaryOf } from "./json-part.js";
import { containersIn, type JsonValue, parseStrictly } from "./parse.js";

/** A part in another notation, which its format has rewritten as JSON text, so that its numbers keep their digits. */
export function convertedPart(
  place: Stretch,
  json: string,
  told: Pick<Part, "subject" | "remarks" | "isLikeRecord" | "mayBeWantedWhole">,
): Part {
  collectGarbageOf(json.length);
  const value = (): unknown => (parseStrictly(json, { start: 0, end: json.length }) as JsonValue).value;
  return {
    ...place,
    ...told,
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
