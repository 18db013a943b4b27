// A secret may be inside base64 or percent-encoded text. These functions decode such text, pass it to a
// `redact` callback, and encode it again only if it has changed.

import { beginsAsText, charsetOf, decodeBase64, decodeHead, encodeBase64 } from "@toolpipe/core/internal";
import { mimeTypeOf } from "@toolpipe/core/kit";
import { charsets } from "#charsets";

export type RedactText = (text: string) => string;

/** Whether base64 data starts with the signature of a binary format, such as an image, audio or a PDF. */
export function isBinary(base64: string): boolean {
  const format = mimeTypeOf(base64);
  return format !== undefined && format !== "image/svg+xml";
}

/** Redacts base64 data if it encodes text. Any other data is returned unchanged. */
export function redactBase64(base64: string, mimeType: string, redact: RedactText): string {
  const head = decodeHead(base64, 1024);
  const bytes = !isBinary(base64) && beginsAsText(head, mimeType) && decodeBase64(base64);
  if (!bytes) return base64;
  const { legacyHookDecode, normalizeEncoding } = charsets();
  const encoding = normalizeEncoding(charsetOf(mimeType)) ?? "utf-8";
  const text = legacyHookDecode(bytes, encoding);
  // Without a MIME type, the first bytes of a hash may pass for text. Data that doesn't decode cleanly is
  // left alone.
  const redacted = mimeType === "" && text.includes("\ufffd") ? text : redact(text);
  if (redacted === text) return base64;
  // The new text is always UTF-8. If the MIME type names another charset, a byte order mark overrides that.
  return encodeBase64(new TextEncoder().encode(encoding === "utf-8" ? redacted : `\ufeff${redacted}`));
}

/**
 * Four base64 characters that encode three ASCII characters. Hardly any word or hash starts with four such
 * groups.
 */
const ASCII_GROUP = "[CDI-Za-f][A-HQ-Xg-nw-z0-3][ABEFIJMNQRUVYZcdghklopstwx014589][A-Za-z0-9+/]";
/**
 * Matches a `data:` URL, and captures its header, MIME type and data. Also matches bare base64 that starts
 * like ASCII text; the lookbehind makes sure that the match is the start of its run.
 */
const BASE64_RUN = new RegExp(
  String.raw`(data:([^,\s"]{0,200});base64,)([\w+/-][\w+/-]*=*)|${ASCII_GROUP.repeat(4)}(?<![A-Za-z0-9+/]{17})[A-Za-z0-9+/]*={0,2}`,
  "g",
);

/**
 * Redacts the base64-encoded texts within a text: in `data:` URLs, or bare, as in the YAML of a Kubernetes
 * Secret.
 */
export function redactBase64Runs(text: string, redact: RedactText): string {
  if (text.length < 16) return text;
  return text.replace(
    BASE64_RUN,
    (run, header = "", mimeType = "", data = run) => header + redactBase64(data, mimeType, redact),
  );
}

/** A component of a URL or of form data that contains a `%`. */
const ESCAPED_PART = /(?<![\w.~+!*%-])[\w.~+!*-]*%[\w.~+!*%-]*/g;

/** Redacts the percent-encoded components of the URLs and form data within a text. */
export function redactUrlParts(text: string, redact: RedactText): string {
  if (!text.includes("%")) return text;
  return text.replace(ESCAPED_PART, (part) => {
    // `URLSearchParams` tolerates invalid escapes, but would read `+` as a space.
    const decoded = new URLSearchParams(`part=${part.replaceAll("+", "%2B")}`).get("part") ?? part;
    const redacted = decoded === part ? decoded : redact(decoded);
    return redacted === decoded ? part : encodeURIComponent(redacted);
  });
}
