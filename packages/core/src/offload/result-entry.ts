// A whole result as an entry of a store.

import type { ToolResult } from "../contract/mcp.js";
import type { StoreEntry } from "../contract/store.js";
import { parseExact } from "../json/parse.js";
import { stringifyExact } from "../json/stringify.js";

/** The MIME type of a whole result in the store: its JSON, in UTF-8. */
export const RESULT_TYPE = "application/vnd.toolpipe.result+json";

/** Whether an entry is one that toolpipe has made, such as a result or a plan of tiles, and so no file of a tool's. */
export function isOwnEntry({ mimeType }: StoreEntry): boolean {
  return mimeType.startsWith("application/vnd.toolpipe.");
}

export function resultEntry(result: ToolResult): StoreEntry {
  return { data: new TextEncoder().encode(stringifyExact(result)), mimeType: RESULT_TYPE };
}

/** Gives `undefined` for damaged bytes. An entry that has no checksum shows its damage only here. */
export function parseResult(data: Uint8Array): ToolResult | undefined {
  try {
    return parseExact(new TextDecoder("utf-8", { fatal: true }).decode(data)) as ToolResult;
  } catch {
    return undefined;
  }
}
