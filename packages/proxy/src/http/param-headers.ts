// Validates the `Mcp-Param-*` headers of a stateless tool call, which repeat the arguments that the tool's
// schema marks with `x-mcp-header`.
// https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http#custom-headers-from-tool-parameters

import type { IncomingMessage } from "node:http";
import type { Tool } from "@toolpipe/core";
import { mirroredArguments } from "@toolpipe/core/internal";
import { fromHeaderValue } from "../wire/headers.js";

/** A request's `Mcp-Param-*` headers, by their names in lower case. */
export function paramHeadersOf({ headers }: IncomingMessage): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => name.startsWith("mcp-param-")),
  ) as Record<string, string>;
}

/** Returns the name of the first header that the tool declares and that doesn't match its argument. */
export function disagreeingHeader(
  tool: Tool,
  args: unknown,
  given: Record<string, string>,
): string | undefined {
  return mirroredArguments(tool, args).find(
    ([name, value]) => !agrees(fromHeaderValue(given[name.toLowerCase()]), value),
  )?.[0];
}

function agrees(header: string | undefined, value: unknown): boolean {
  // An absent argument must have no header. Nor may a number past 2^53, since readers could round it
  // differently.
  if (
    value === undefined ||
    value === null ||
    (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER)
  )
    return header === undefined;
  if (header === undefined || typeof value === "object") return false;
  // A number is also compared by value, so that `42.0` agrees with `42`.
  return (
    header === String(value) ||
    (typeof value === "number" && /^-?\d+(?:\.\d+)?$/.test(header) && Number(header) === value)
  );
}
