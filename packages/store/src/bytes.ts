/**
 * Joins byte arrays into a new one. The result is a `Buffer` on runtimes that have that class, since a
 * `Buffer` is quicker to allocate.
 */
export function concatBytes(...parts: Uint8Array[]): Uint8Array {
  if (globalThis.Buffer) return Buffer.concat(parts);
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}
