import type { JsonInput } from "../part.js";
import { toStrictJson } from "./parse.js";

/**
 * Slices the JSON for jq out of a result's text. It is not parsed, so its numbers stay as they are written.
 */
export function jsonAt(text: string, { places, isArray, isNonStandard }: JsonInput): string {
  const values = Array.from({ length: places.length / 2 }, (_, index) =>
    text.slice(places[index * 2], places[index * 2 + 1]),
  );
  const json = isArray ? `[${values.join(",")}]` : (values[0] as string);
  return isNonStandard ? toStrictJson(json) : json;
}
