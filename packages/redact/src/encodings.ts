// A secret may stand in a text that is itself encoded. These functions give that text to `redact`, and encode it again
// only if it has changed.
import { beginsAsText, charsetOf, decodeBase64, decodeHead, encodeBase64 } from "@toolpipe/core/internal";
import { mimeTypeOf } from "@toolpipe/core/kit";
import { charsets } from "#charsets";

export type Redact = (text: string) => string;

/** Whether base64 starts as an image, a sound or a PDF does. */
export function isBinary(base64: string): boolean {
  const format = mimeTypeOf(base64);
  return format !== undefined && format !== "image/svg+xml";
}

/** The base64 of a text. That of anything else is given back as it is. */
export function inBase64(base64: string, mimeType: string, redact: Redact): string {
  const head = decodeHead(base64, 1024);
  const bytes = !isBinary(base64) && beginsAsText(head, mimeType) && decodeBase64(base64);
  if (!bytes) return base64;
  const { legacyHookDecode, normalizeEncoding } = charsets();
  const encoding = normalizeEncoding(charsetOf(mimeType)) ?? "utf-8";
  const text = legacyHookDecode(bytes, encoding);
  // With no label, a hash may pass for text by its first bytes.
  const redacted = mimeType === "" && text.includes("\ufffd") ? text : redact(text);
  if (redacted === text) return base64;
  // It is written as UTF-8, and a byte order mark says so over any label.
  return encodeBase64(new TextEncoder().encode(encoding === "utf-8" ? redacted : `\ufeff${redacted}`));
}

/** Four characters of base64 that stand for three of ASCII. Hardly any word or hash starts with four such groups. */
const ASCII_GROUP = "[CDI-Za-f][A-HQ-Xg-nw-z0-3][ABEFIJMNQRUVYZcdghklopstwx014589][A-Za-z0-9+/]";
const BASE64_RUN = new RegExp(
  String.raw`(data:([^,\s"]{0,200});base64,)([\w+/-][\w+/-]*=*)|${ASCII_GROUP.repeat(4)}(?<![A-Za-z0-9+/]{17})[A-Za-z0-9+/]*={0,2}`,
  "g",
);

/** The base64 of texts within a text: in `data:` URLs, or bare, as in the YAML of a Kubernetes secret. */
export function inBase64Runs(text: string, redact: Redact): string {
  if (text.length < 16) return text;
  return text.replace(
    BASE64_RUN,
    (run, header = "", mimeType = "", data = run) => header + inBase64(data, mimeType, redact),
  );
}

/** A part of a URL or a form that has a `%` in it. */
const ESCAPED_PART = /(?<![\w.~+!*%-])[\w.~+!*-]*%[\w.~+!*%-]*/g;

export function inUrlParts(text: string, redact: Redact): string {
  if (!text.includes("%")) return text;
  return text.replace(ESCAPED_PART, (part) => {
    const decoded = new URLSearchParams(`part=${part.replaceAll("+", "%2B")}`).get("part") ?? part;
    const redacted = decoded === part ? decoded : redact(decoded);
    return redacted === decoded ? part : encodeURIComponent(redacted);
  });
}
