import type { Tool } from "../contract/mcp.js";
import { isRecord, own } from "../json/values.js";
import { encodeBase64 } from "../payload/base64.js";
import type { Extra } from "./extra.js";

export function withoutParamHeaders(extra: Extra): Extra {
  if (!extra.headers) return extra;
  const others = Object.entries(extra.headers).filter(([name]) => !/^mcp-param-/i.test(name));
  return { ...extra, headers: Object.fromEntries(others) };
}

/** The send options with the `Mcp-Param-*` headers that these arguments of this tool call for. */
export function withParamHeaders(extra: Extra, tool: Tool, args: unknown): Extra {
  const rest = withoutParamHeaders(extra);
  const headers = paramHeaders(tool, args);
  return Object.keys(headers).length > 0 ? { ...rest, headers: { ...rest.headers, ...headers } } : rest;
}

// From 2026-07-28, an argument marked `x-mcp-header` is repeated in an HTTP header, and a server refuses a
// request in which the two disagree.

/** Whether a name can be part of a header's. */
export function isHeaderToken(name: unknown): name is string {
  return typeof name === "string" && /^[\w!#$%&'*+.^`|~-]+$/.test(name);
}

/** The `Mcp-Param-*` headers that these arguments of this tool call for. */
export function paramHeaders(tool: Tool, args: unknown): Record<string, string> {
  return Object.fromEntries(
    mirroredArguments(tool, args)
      .filter(([, value]) => hasHeaderForm(value))
      .map(([name, value]) => [name, toHeaderValue(String(value))]),
  );
}

/** Each `Mcp-Param-*` header that a tool declares, with the value of its argument, be that missing or of any type. */
export function mirroredArguments(tool: Tool, args: unknown): [header: string, value: unknown][] {
  return [...mirroredIn(tool.inputSchema, args)];
}

function* mirroredIn(schema: unknown, value: unknown): Generator<[string, unknown]> {
  if (!isRecord(schema)) return;
  const name = schema["x-mcp-header"];
  if (isHeaderToken(name)) yield [`Mcp-Param-${name}`, value];
  if (!isRecord(schema.properties)) return;
  for (const [key, property] of Object.entries(schema.properties))
    yield* mirroredIn(property, isRecord(value) ? own(value, key) : undefined);
}

function hasHeaderForm(value: unknown): boolean {
  if (typeof value === "number") return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  return typeof value === "string" || typeof value === "boolean";
}

/** Text that a header can't hold as it is goes as base64, between markers. */
export function toHeaderValue(text: string): string {
  if (/^[ -~]+$/.test(text) && text === text.trim() && !text.startsWith("=?base64?")) return text;
  return `=?base64?${encodeBase64(new TextEncoder().encode(text))}?=`;
}
