import { stringifyExact } from "../json/stringify.js";
import type { ToolResult } from "../protocol/types.js";
import type { StoreEntry } from "./store.js";

/** The MIME type of a whole result in the store: its JSON, in UTF-8. */
export const RESULT_TYPE = "application/vnd.toolpipe.result+json";

/** A result in the form in which `read_result` reads on in it. */
export function resultEntry(result: ToolResult): StoreEntry {
  return { data: new TextEncoder().encode(stringifyExact(result)), mimeType: RESULT_TYPE };
}
