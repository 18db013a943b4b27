import { encodeBase64 } from "../kit/base64.js";
import { isRecord, own } from "../kit/json.js";
import type { Tool } from "../protocol.js";
import type { Extra } from "./jsonrpc.js";

// From 2026-07-28, an argument marked `x-mcp-header` is repeated in an HTTP header, and a server refuses a
// request in which the two disagree.

export function withoutParamHeaders(extra: Extra): Extra {
  if (!extra.headers) return extra;
  const others = Object.entries(extra.headers).filter(([name]) => !/^mcp-param-/i.test(name));
  return { ...extra, headers: Object.fromEntries(others) };
}

/** The send options with the `Mcp-Param-*` headers that these arguments of this tool call for. */
export function withParamHeaders(extra: Extra, tool: Tool, args: unknown): Extra {
  const rest = withoutParamHeaders(extra);
  const headers = [...headersFor(tool.inputSchema, args)];
  return headers.length > 0
    ? { ...rest, headers: { ...rest.headers, ...Object.fromEntries(headers) } }
    : rest;
}

const HTTP_TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

function* headersFor(schema: unknown, value: unknown): Generator<[string, string]> {
  if (!isRecord(schema)) return;
  const name = schema["x-mcp-header"];
  if (typeof name === "string" && HTTP_TOKEN.test(name) && hasHeaderForm(value)) {
    yield [`Mcp-Param-${name}`, encode(String(value))];
  }
  if (!isRecord(schema.properties) || !isRecord(value)) return;
  for (const [key, property] of Object.entries(schema.properties))
    yield* headersFor(property, own(value, key));
}

function hasHeaderForm(value: unknown): boolean {
  if (typeof value === "number") return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  return typeof value === "string" || typeof value === "boolean";
}

/** Text that a header can't hold as it is goes as base64, between markers. */
function encode(text: string): string {
  if (/^[ -~]+$/.test(text) && text === text.trim() && !text.startsWith("=?base64?")) return text;
  return `=?base64?${encodeBase64(new TextEncoder().encode(text))}?=`;
}
