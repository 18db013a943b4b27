// Measures the size of a value's JSON without serialising it, since results can have many megabytes and every
// call is measured.

import { literalAt } from "./digits.js";
import { stringifyExact } from "./stringify.js";
import { hasToJson, isRecord } from "./values.js";

const encoder = new TextEncoder();
/** A reusable buffer for short texts, since allocating an array costs more than encoding them. */
const scratch = new Uint8Array(3 * 1024);

/** The length of a text in UTF-8, in bytes. */
export function utf8Length(text: string): number {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: this is the range of ASCII
  if (!/[^\x00-\x7f]/.test(text)) return text.length;
  return text.length * 3 <= scratch.length
    ? encoder.encodeInto(text, scratch).written
    : encoder.encode(text).length;
}

/**
 * Whether every character takes one byte in JSON: printable ASCII that needs no escape. On a long text, two
 * searches and a simple range are faster than one character class.
 */
function isUnescapedAscii(text: string): boolean {
  if (text.length < 256) return !/[^ !#-[\]-~]/.test(text);
  return !text.includes('"') && !text.includes("\\") && !/[^ -~]/.test(text);
}

/**
 * The size in bytes of a value's JSON, as `stringifyExact` would write it. Counting the bytes costs less than
 * writing them.
 */
export function jsonSize(value: unknown): number {
  return sizeOf(value) ?? "null".length;
}

/** Returns `undefined` for a value that JSON omits, such as a function. */
function sizeOf(value: unknown): number | undefined {
  if (typeof value === "string" && isUnescapedAscii(value)) return value.length + 2;
  if (Number.isFinite(value)) return String(value).length;
  let size = 1; // The opening bracket. Each member is followed by a comma or the closing one.
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++)
      size += (memberSize(value, index, value[index]) ?? "null".length) + 1;
  } else if (isRecord(value) && Object.getPrototypeOf(value) === Object.prototype && !hasToJson(value)) {
    for (const key of Object.keys(value)) {
      const member = memberSize(value, key, value[key]);
      if (member !== undefined) size += jsonSize(key) + member + 2;
    }
  } else {
    const json: string | undefined = stringifyExact(value);
    return json === undefined ? json : utf8Length(json);
  }
  return Math.max(size, 2);
}

function memberSize(holder: object, key: string | number, member: unknown): number | undefined {
  return (typeof member === "number" && literalAt(holder, key)?.length) || sizeOf(member);
}

/**
 * Whether a value's JSON has at most `maxBytes` bytes. Cheap lower and upper bounds decide most cases, so
 * that few values are measured exactly.
 */
export function isWithinSize(value: unknown, maxBytes: number): boolean {
  if (maxBytes === Infinity) return true;
  const bounds = { least: 0, most: 0 };
  addBounds(value, false, bounds, maxBytes);
  return bounds.most <= maxBytes || (bounds.least <= maxBytes && jsonSize(value) <= maxBytes);
}

/**
 * The most bytes that one character takes in JSON. An escape has up to six, and in base64 only line breaks
 * are escaped.
 */
const BYTES_PER_CHARACTER = { text: 6, base64: 1.04 };
/**
 * Strings up to this length are scanned for a tighter bound. Longer ones are not, so that their length costs
 * no time.
 */
const SHORT = 4096;
/**
 * The bytes allowed for a number that is not a safe integer, which may be written with more digits than a
 * double has.
 */
const BYTES_PER_NUMBER = 40;

/**
 * Adds a value's lower and upper size bounds to `bounds`. It stops descending once the lower bound exceeds
 * `maxBytes`.
 */
function addBounds(
  value: unknown,
  isBase64: boolean,
  bounds: { least: number; most: number },
  maxBytes: number,
): void {
  if (typeof value === "string") {
    bounds.least += value.length + 2;
    bounds.most += value.length * mostBytesPerCharacter(value, isBase64) + '"",'.length;
    return;
  }
  if (typeof value === "number")
    bounds.most += Number.isSafeInteger(value) ? `${value},`.length : BYTES_PER_NUMBER;
  else bounds.most += hasToJson(value) ? Infinity : "false,".length;
  if (bounds.least > maxBytes || hasToJson(value)) return;
  if (Array.isArray(value)) for (const item of value) addBounds(item, false, bounds, maxBytes);
  else if (isRecord(value)) {
    // The key of the base64, if this is an image, audio or embedded blob.
    const payloadKey = value.type === "image" || value.type === "audio" ? "data" : value.uri && "blob";
    for (const key of Object.keys(value)) {
      const member = value[key];
      if (member === undefined || typeof member === "function") continue;
      addBounds(key, false, bounds, maxBytes);
      addBounds(member, key === payloadKey, bounds, maxBytes);
    }
  }
}

function mostBytesPerCharacter(text: string, isBase64: boolean): number {
  if (text.length > SHORT) return BYTES_PER_CHARACTER[isBase64 ? "base64" : "text"];
  return isUnescapedAscii(text) ? 1 : BYTES_PER_CHARACTER.text;
}
