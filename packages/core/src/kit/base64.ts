/** Decodes the start of a payload, up to `bytes`, as a binary string. Empty if it is no base64. */
export function decodeHead(base64: string, bytes: number): string {
  const length = Math.ceil(bytes / 3) * 4;
  let head = base64.slice(0, length);
  // Line breaks are legal, and base64url is common.
  if (/[^A-Za-z0-9+/=]/.test(head)) {
    const roomy = base64.slice(0, 2 * length).replace(/\s/g, "");
    head = roomy.slice(0, length).replaceAll("-", "+").replaceAll("_", "/");
  }
  try {
    return atob(head.length % 4 === 1 ? head.slice(0, -1) : head);
  } catch {
    return "";
  }
}

/** Splits a base64 `data:` URL into its MIME type, which may be empty, and its payload. */
export function splitDataUrl(text: string): { mimeType: string; data: string } | undefined {
  const header = /^data:([^,]*?);base64,/i.exec(text.slice(0, 256));
  return header ? { mimeType: header[1] ?? "", data: text.slice(header[0].length) } : undefined;
}

/** Whether the SDKs accept a payload, which is whether `atob` does. Nothing is decoded. */
export function isBase64(text: string): boolean {
  const compact = /[^A-Za-z0-9+/=]/.test(text) ? text.replace(/[\t\n\f\r ]+/g, "") : undefined;
  if (compact !== undefined) return compact.length < text.length && isBase64(compact);
  const padding = text.indexOf("=");
  if (padding < 0) return text.length % 4 !== 1;
  return text.length % 4 === 0 && padding >= text.length - 2 && text.endsWith("=");
}
