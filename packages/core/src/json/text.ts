// Finds JSON in the text of a block, and scans the strings in JSON text without parsing all of it.

import { isTooDeep, parseJson } from "./values.js";

/** Matches the start of a text that could be JSON. */
const LIKE_JSON = /^(?:\{\s*["}]|\[\s*(?:[[\]{"\d-]|true|false|null)|"|(?:-?\d[\d.eE+-]*|true|false|null)$)/;

/** A text of up to this length can't be nested too deep, so it skips that check. */
const SHALLOW_LENGTH = 1000;

/**
 * Parses a text that consists of JSON, bare or in a code fence, and returns the JSON's source and value.
 * Returns `undefined` for any other text, and for JSON that is nested more than 500 deep.
 */
export function jsonIn(text: string): { source: string; value: unknown } | undefined {
  const source = unfence(text.trim());
  // A failed parse costs an exception, and most text is obviously not JSON.
  if (!LIKE_JSON.test(source)) return undefined;
  const value = parseJson(source);
  return value === undefined || (source.length > SHALLOW_LENGTH && isTooDeep(value))
    ? undefined
    : { source, value };
}

function unfence(text: string): string {
  const [opening, fence] = /^(`{3,}|~{3,})[ \t]*(?:[a-z][\w+-]*(?=\s))?/i.exec(text) ?? [];
  if (!opening || !fence || !text.endsWith(fence)) return text;
  return text.slice(opening.length, -fence.length).trim();
}

/** Decodes the JSON string that runs from `start` to `end`, quotes included. */
export function stringAt(json: string, start: number, end = endOfString(json, start)): string {
  const raw = json.slice(start + 1, end - 1);
  return raw.includes("\\") ? JSON.parse(json.slice(start, end)) : raw;
}

const BACKSLASH = 0x5c;

/**
 * The index after the closing quote of the JSON string that opens at `start`; past the end if it never
 * closes.
 */
export function endOfString(json: string, start: number): number {
  for (let quote = json.indexOf('"', start + 1); quote >= 0; quote = json.indexOf('"', quote + 1)) {
    let before = quote - 1;
    while (json.charCodeAt(before) === BACKSLASH) before--;
    if ((quote - before) % 2 === 1) return quote + 1;
  }
  return json.length + 1;
}
