// From protocol version 2026-07-28, an argument whose schema has `x-mcp-header` is repeated in an
// `Mcp-Param-*` HTTP header. A server refuses a request in which the two disagree, so the headers are rebuilt
// when a stage changes a call.
// https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http#custom-headers-from-tool-parameters

import type { Tool } from "../contract/mcp.js";
import { isRecord, own } from "../json/values.js";
import { encodeBase64 } from "../payload/base64.js";
import type { SdkMessageExtra } from "./extra.js";

export function withoutParamHeaders(extra: SdkMessageExtra): SdkMessageExtra {
  if (!extra.headers) return extra;
  const others = Object.entries(extra.headers).filter(([name]) => !/^mcp-param-/i.test(name));
  return { ...extra, headers: Object.fromEntries(others) };
}

/** Replaces the `Mcp-Param-*` headers in the send options with those for these arguments. */
export function withParamHeaders(extra: SdkMessageExtra, tool: Tool, args: unknown): SdkMessageExtra {
  const rest = withoutParamHeaders(extra);
  const headers = paramHeaders(tool, args);
  return Object.keys(headers).length > 0 ? { ...rest, headers: { ...rest.headers, ...headers } } : rest;
}

/** Whether a value is a valid token for an HTTP header's name. */
export function isHeaderToken(name: unknown): name is string {
  return typeof name === "string" && /^[\w!#$%&'*+.^`|~-]+$/.test(name);
}

/** The `Mcp-Param-*` headers for a call of this tool with these arguments. */
export function paramHeaders(tool: Tool, args: unknown): Record<string, string> {
  return Object.fromEntries(
    mirroredArguments(tool, args)
      .filter(([, value]) => hasHeaderForm(value))
      .map(([name, value]) => [name, toHeaderValue(String(value))]),
  );
}

/**
 * Each `Mcp-Param-*` header that a tool declares, with its argument's value, which may be missing or of any
 * type.
 */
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

/** Encodes a header value. Text that a header can't hold unchanged is sent as `=?base64?…?=`. */
export function toHeaderValue(text: string): string {
  if (/^[ -~]+$/.test(text) && text === text.trim() && !text.startsWith("=?base64?")) return text;
  return `=?base64?${encodeBase64(new TextEncoder().encode(text))}?=`;
}
