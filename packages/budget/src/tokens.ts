import { utf8Length } from "@toolpipe/core/internal";

/** One token for every three bytes of UTF-8, which is seldom too few. */
export function estimateTokens(text: string): number {
  return Math.ceil(utf8Length(text) / 3);
}
