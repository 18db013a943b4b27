// Renders resource links and embedded resources as plain text, for hosts and models that can read only text
// blocks.

import type { ContentBlock } from "../contract/mcp.js";
import { textOf } from "./blocks.js";

/**
 * One line that describes a resource, such as `[link: file:///a.csv (text/csv, 12 bytes)]`. A `data:` URI is
 * left out, since it holds the whole file.
 */
export function describeResource(
  what: string,
  { uri, title, name, mimeType, size, description }: Partial<Record<string, unknown>>,
): string {
  const address = /^data:/i.test(String(uri)) ? "a data: URI, withheld" : uri;
  const facts = [
    title,
    name === title || name === uri ? "" : name,
    mimeType,
    typeof size === "number" && `${size} bytes`,
  ]
    .filter((fact) => typeof fact === "string" && fact !== "")
    .join(", ");
  return `[${what}: ${address}${facts && ` (${facts})`}${description ? ` ${description}` : ""}]`;
}

/**
 * Renders a link or an embedded text resource as plain text that includes its URI; `undefined` for any other
 * block.
 */
export function asPlainText(block: ContentBlock): string | undefined {
  if (block.type === "resource_link") return describeResource("link", { ...block });
  const text = textOf(block);
  if (block.type !== "resource" || text === undefined) return undefined;
  const { uri, mimeType } = block.resource;
  return `${describeResource("resource", { uri, mimeType })}\n${text}`;
}
