import { randomBytes } from "node:crypto";

/** About `size` bytes of base64: noise between the signature and the last chunk of a PNG, without which it is withheld. */
export function noisePng(size: number): string {
  const bytes = randomBytes(Math.floor(size / 4) * 3);
  bytes.write("\x89PNG\r\n\x1a\n", "latin1");
  bytes.write("IEND\xaeB`\x82", bytes.length - 8, "latin1");
  return bytes.toString("base64");
}
