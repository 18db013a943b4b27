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

/** The first header that a tool declares and that doesn't say what its argument does. */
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
  // A number past 2^53 has no header, as not every reader would see the same one.
  if (
    value === undefined ||
    value === null ||
    (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER)
  )
    return header === undefined;
  if (header === undefined || typeof value === "object") return false;
  return (
    header === String(value) ||
    (typeof value === "number" && /^-?\d+(?:\.\d+)?$/.test(header) && Number(header) === value)
  );
}
