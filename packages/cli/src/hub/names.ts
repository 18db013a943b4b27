import { createHash } from "node:crypto";

export const SEPARATOR = "__";
const MAX_LENGTH = 128;

/** A server's name in the characters that every host takes in a tool's. */
export function prefixOf(server: string): string {
  return server.replace(/[^\w-]+/g, "_") + SEPARATOR;
}

/** The name by which the host knows a server's tool or prompt. */
export function prefixed(prefix: string, name: string): string {
  const whole = prefix + name;
  if (whole.length <= MAX_LENGTH) return whole;
  return `${whole.slice(0, MAX_LENGTH - 9)}-${createHash("sha256").update(whole).digest("hex").slice(0, 8)}`;
}
