import * as library from "@exodus/bytes/encoding.js";

/**
 * Returns the library that decodes character sets, for redacting blobs of text. This version imports it
 * statically, for bundlers and runtimes other than Node. `#charsets` in package.json selects
 * `charsets.node.ts` on Node.
 */
export function charsets(): Pick<typeof library, "legacyHookDecode" | "normalizeEncoding"> {
  return library;
}
