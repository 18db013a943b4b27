import type { ContentBlock } from "../contract/mcp.js";
import { textOf } from "./blocks.js";

/** A line that says which resource something is. A `data:` URI is a payload, and is left out. */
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

/** A link or an embedded text for a reader of plain text, with its URI; `undefined` for any other block. */
export function asPlainText(block: ContentBlock): string | undefined {
  if (block.type === "resource_link") return describeResource("link", { ...block });
  const text = textOf(block);
  if (block.type !== "resource" || text === undefined) return undefined;
  const { uri, mimeType } = block.resource;
  return `${describeResource("resource", { uri, mimeType })}\n${text}`;
}
