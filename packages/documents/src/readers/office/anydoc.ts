// Loads anydoc, the library that parses a docx, a pptx or an xls into blocks and tables. Its WebAssembly
// build is used, because its native build can abort the process.
/// <reference types="node" />
import { readFileSync } from "node:fs";
import {
  type ConvertErrorCode,
  type Document,
  type Format,
  initSync,
  toDocument,
} from "@firecrawl/anydoc-wasm";
import { LOCKED, UnreadableFileError } from "../../jobs.js";

initSync({
  module: readFileSync(new URL(import.meta.resolve("@firecrawl/anydoc-wasm/anydoc_wasm_bg.wasm"))),
});

export function parseWithAnydoc(bytes: Uint8Array, format: Format): Document {
  try {
    return toDocument(bytes, format);
  } catch (error) {
    const { code } = error as { code?: ConvertErrorCode };
    if (code === "encrypted") throw new UnreadableFileError(LOCKED);
    if (code === "resourceLimit")
      throw new UnreadableFileError({ failure: "it is too large or too deeply nested to read" });
    throw error;
  }
}
