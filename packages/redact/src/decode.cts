// This file is CommonJS, which is the one way to load a library on first use, without a promise, that bundlers follow too.
// Few results have text in base64, and the library would add 25 ms and 8 MB to the start of every proxy that redacts.
declare const require: (
  name: string,
) => typeof import("@exodus/bytes/encoding.js", { with: { "resolution-mode": "import" }});

/** The text of some bytes, by their byte order mark or else by a charset, and that charset's standard name. */
function decode(bytes: Uint8Array, charset: string): { text: string; encoding: string } {
  const { legacyHookDecode, normalizeEncoding } = require("@exodus/bytes/encoding.js");
  const encoding = normalizeEncoding(charset) ?? "utf-8";
  return { text: legacyHookDecode(bytes, encoding), encoding };
}

export = decode;
