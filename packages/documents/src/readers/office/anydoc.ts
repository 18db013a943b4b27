// anydoc reads the structure of a docx, a pptx and an xls. It is WebAssembly, since its native build can abort the process.
/// <reference types="node" />
import { readFileSync } from "node:fs";
import {
  type ConvertErrorCode,
  type Document,
  type Format,
  initSync,
  toDocument,
} from "@firecrawl/anydoc-wasm";
import { LOCKED, Unreadable } from "../../reading.js";

initSync({
  module: readFileSync(new URL(import.meta.resolve("@firecrawl/anydoc-wasm/anydoc_wasm_bg.wasm"))),
});

export function structureOf(bytes: Uint8Array, format: Format): Document {
  try {
    return toDocument(bytes, format);
  } catch (error) {
    const { code } = error as { code?: ConvertErrorCode };
    if (code === "encrypted") throw new Unreadable(LOCKED);
    if (code === "resourceLimit")
      throw new Unreadable({ failure: "it is too large or too deeply nested to read" });
    throw error;
  }
}
