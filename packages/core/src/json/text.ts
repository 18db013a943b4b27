import { isTooDeep, parseJson } from "./values.js";

const LIKE_JSON = /^(?:\{\s*["}]|\[\s*(?:[[\]{"\d-]|true|false|null)|"|(?:-?\d[\d.eE+-]*|true|false|null)$)/;

/** A text can't be nested too deep in fewer characters than this. */
const SHALLOW_LENGTH = 1000;

/**
 * The JSON that a text consists of, bare or in a code fence: its source and its value. JSON that is nested more
 * than 500 deep counts as plain text.
 */
export function jsonIn(text: string): { source: string; value: unknown } | undefined {
  const source = unfence(text.trim());
  // A failed parse costs an exception, and most text is plainly no JSON.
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

/** The value of the string between these indexes. */
export function stringAt(json: string, start: number, end = endOfString(json, start)): string {
  const raw = json.slice(start + 1, end - 1);
  return raw.includes("\\") ? JSON.parse(json.slice(start, end)) : raw;
}

const BACKSLASH = 0x5c;

/** The index after the string that opens at `start`. */
export function endOfString(json: string, start: number): number {
  for (let quote = json.indexOf('"', start + 1); quote >= 0; quote = json.indexOf('"', quote + 1)) {
    let before = quote - 1;
    while (json.charCodeAt(before) === BACKSLASH) before--;
    if ((quote - before) % 2 === 1) return quote + 1;
  }
  return json.length + 1;
}
