import { parseJson } from "./json.js";

const LIKE_JSON = /^(?:\{\s*["}]|\[\s*(?:[[\]{"\d-]|true|false|null)|"|(?:-?\d[\d.eE+-]*|true|false|null)$)/;

/** The JSON that a text consists of, bare or in a code fence: its source and its value. */
export function jsonIn(text: string): { source: string; value: unknown } | undefined {
  const source = unfence(text.trim());
  // A failed parse costs an exception, and most text is plainly no JSON.
  if (!LIKE_JSON.test(source)) return undefined;
  const value = parseJson(source);
  return value === undefined ? undefined : { source, value };
}

function unfence(text: string): string {
  const [opening, fence] = /^(`{3,}|~{3,})[ \t]*(?:[a-z][\w+-]*(?=\s))?/i.exec(text) ?? [];
  if (!opening || !fence || !text.endsWith(fence)) return text;
  return text.slice(opening.length, -fence.length).trim();
}
