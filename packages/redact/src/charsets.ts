import * as library from "@exodus/bytes/encoding.js";

/** The library that decodes text, for bundlers and for runtimes other than Node. */
export function charsets(): Pick<typeof library, "legacyHookDecode" | "normalizeEncoding"> {
  return library;
}
