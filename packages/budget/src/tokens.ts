import { utf8Length } from "@toolpipe/core/internal";

/** Estimates a text's tokens as one for every three bytes of UTF-8, which seldom underestimates. */
export function estimateTokens(text: string): number {
  return Math.ceil(utf8Length(text) / 3);
}
