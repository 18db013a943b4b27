import { isRecord, stringifyExact, utf8Length } from "@toolpipe/core/kit";

/** The bytes of a value's JSON. */
export function sizeOf(value: unknown): number {
  return utf8Length(stringifyExact(value));
}

/** Whether a value's JSON is within a size. Most are plainly so, and are not serialised to find that out. */
export function isWithin(value: unknown, maxBytes: number): boolean {
  return mostOf(value, false) <= maxBytes || sizeOf(value) <= maxBytes;
}

/** An escape takes up to six bytes. In base64, only line breaks are escaped. */
const GROWTH = { text: 6, base64: 1.04 };
const NUMBER = 40;

function mostOf(value: unknown, isPayload: boolean): number {
  if (typeof value === "string") return value.length * (isPayload ? GROWTH.base64 : GROWTH.text) + 3;
  let most = NUMBER;
  if (Array.isArray(value)) for (const item of value) most += mostOf(item, false);
  else if (isRecord(value)) {
    const payloadKey = value.type === "image" || value.type === "audio" ? "data" : value.uri && "blob";
    for (const key in value) most += mostOf(key, false) + mostOf(value[key], key === payloadKey);
  }
  return most;
}
