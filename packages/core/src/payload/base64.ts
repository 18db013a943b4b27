// Validates, decodes and encodes base64, including the variants that servers send: base64url, line breaks and
// missing padding. It uses Node's `Buffer` where there is one, and web APIs elsewhere.

import { tryOr } from "../basics/try-or.js";

/**
 * Decodes about the first `bytes` bytes of base64 into a binary string. Returns an empty string for invalid
 * base64.
 */
export function decodeHead(base64: string, bytes: number): string {
  const length = Math.ceil(bytes / 3) * 4;
  let head = base64.slice(0, length);
  // Line breaks are legal, and base64url is common.
  if (/[^A-Za-z0-9+/=]/.test(head)) {
    const roomy = base64.slice(0, 2 * length).replace(/\s/g, "");
    head = roomy.slice(0, length).replaceAll("-", "+").replaceAll("_", "/");
  }
  return tryOr(() => atob(head.length % 4 === 1 ? head.slice(0, -1) : head), "");
}

/** Splits a base64 `data:` URL into its MIME type, which may be empty, and its base64. */
export function splitDataUrl(text: string): { mimeType: string; data: string } | undefined {
  const header = /^data:([^,]*?);base64,/i.exec(text.slice(0, 256));
  return header ? { mimeType: header[1] ?? "", data: text.slice(header[0].length) } : undefined;
}

interface NodeBuffer {
  allocUnsafe(size: number): { write(text: string, encoding: "base64"): number };
  from(text: string, encoding: "base64"): Uint8Array;
  from(buffer: ArrayBufferLike, offset: number, length: number): { toString(encoding: "base64"): string };
}

/** `Buffer` is ten times as fast as `atob` or a regular expression, on the runtimes that have it. */
const { Buffer } = globalThis as { Buffer?: NodeBuffer };

/**
 * Converts a variant of base64, such as base64url or base64 without padding, to the form that the SDKs
 * accept. Returns the same text if it is already valid, and `undefined` if it is not base64 at all.
 */
export function toBase64(text: string): string | undefined {
  const isUrlSafe = text.includes("-") || text.includes("_");
  if (!isUrlSafe && isPadded(text)) return text;
  const compact = text.replace(/[\t\n\f\r ]+/g, "");
  const padded = compact.padEnd(Math.ceil(compact.length / 4) * 4, "=");
  if (!isPadded(padded)) return undefined;
  if (isUrlSafe) return encodeBase64(decode(padded));
  return padded === compact ? text : padded;
}

/** Decodes base64, a variant of it or a `data:` URL; `undefined` for any other text. */
export function decodeBase64(text: string): Uint8Array | undefined {
  const base64 = toBase64(splitDataUrl(text)?.data ?? text);
  return base64 === undefined ? undefined : decode(base64);
}

const CHUNK = 64 * 1024;
const scratch = Buffer?.allocUnsafe(CHUNK);

/** Whether a text is whole groups of four from either base64 alphabet, with padding only at its end. */
function isPadded(text: string): boolean {
  const body = text.slice(0, -4);
  if (text.length % 4 !== 0 || !/^(?:[\w+/-]{2}(?:[\w+/-][\w+/=-]|==))?$/.test(text.slice(-4))) return false;
  if (!scratch || body.length < 256) return !/[^\w+/-]/.test(body);
  // `Buffer` skips invalid characters, which the byte count below detects. But it reads only the low byte of
  // a character above U+00FF, so those are rejected first.
  if (/[\u0100-\uffff]/.test(body)) return false;
  for (let at = 0; at < body.length; at += CHUNK) {
    const chunk = body.slice(at, at + CHUNK);
    if (scratch.write(chunk, "base64") !== (chunk.length / 4) * 3) return false;
  }
  return true;
}

function decode(base64: string): Uint8Array {
  return Buffer?.from(base64, "base64") ?? bytesOf(atob(base64.replaceAll("-", "+").replaceAll("_", "/")));
}

export function encodeBase64(bytes: Uint8Array): string {
  if (Buffer) return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64");
  let binary = "";
  for (let at = 0; at < bytes.length; at += 8192)
    binary += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return btoa(binary);
}

/** The bytes of a binary string, such as `atob` returns. */
export function bytesOf(binary: string): Uint8Array {
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

const IN_A_RUN = Uint8Array.from({ length: 128 }, (_, code) =>
  Number(/[\w+/=\\-]/.test(String.fromCharCode(code))),
);

/**
 * Whether a text has `length` consecutive characters that may be base64, in either alphabet and with JSON's
 * escapes. It checks each window from its end backwards, and so skips most of a text that has no such run.
 */
export function hasBase64Run(text: string, length: number): boolean {
  // The characters from `start` up to `known` have already been found to be base64.
  for (let start = 0, known = 0; start + length <= text.length; ) {
    let at = start + length - 1;
    while (at >= known && IN_A_RUN[text.charCodeAt(at)]) at--;
    if (at < known) return true;
    known = start + length;
    start = at + 1;
  }
  return false;
}
