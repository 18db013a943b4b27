// Converts between a whole tool result and the store entry that holds it.

import type { ToolResult } from "../contract/mcp.js";
import type { StoreEntry } from "../contract/store.js";
import { parseExact } from "../json/parse.js";
import { stringifyExact } from "../json/stringify.js";

/** The MIME type of a whole result in the store: its JSON, in UTF-8. */
export const RESULT_TYPE = "application/vnd.toolpipe.result+json";

/**
 * Whether toolpipe has made an entry itself, such as a stored result or the layout of an image's tiles. Other
 * entries are files from tools.
 */
export function isOwnEntry({ mimeType }: StoreEntry): boolean {
  return mimeType.startsWith("application/vnd.toolpipe.");
}

export function resultEntry(result: ToolResult): StoreEntry {
  return { data: new TextEncoder().encode(stringifyExact(result)), mimeType: RESULT_TYPE };
}

/**
 * Parses a stored result; `undefined` if its bytes are damaged. For an entry with no checksum, this is the
 * only test for damage.
 */
export function parseResult(data: Uint8Array): ToolResult | undefined {
  try {
    return parseExact(new TextDecoder("utf-8", { fatal: true }).decode(data)) as ToolResult;
  } catch {
    return undefined;
  }
}
