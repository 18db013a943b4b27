import type { JsonInput } from "../part.js";
import { mended } from "./parse.js";

/** The JSON of a part, with its numbers as they are written. */
export function jsonAt(text: string, { places, isArray, isMended }: JsonInput): string {
  const values = Array.from({ length: places.length / 2 }, (_, index) =>
    text.slice(places[index * 2], places[index * 2 + 1]),
  );
  const json = isArray ? `[${values.join(",")}]` : (values[0] as string);
  return isMended ? mended(json) : json;
}
