// A middleware of your own: one function, with options that are checked when it is made.
import { type Middleware, mapContent } from "@toolpipe/core";

export interface RedactOptions {
  /** What to replace. It needs the `g` flag. */
  pattern: RegExp;
  replacement?: string;
}

/** Replaces secrets in text blocks. Put it outside `structuredMerger`, so that it sees the merged text too. */
export function redact({ pattern, replacement = "[redacted]" }: RedactOptions): Middleware {
  if (!pattern?.global) throw new TypeError('redact: option "pattern" takes a RegExp with the g flag');
  return mapContent("redact", (block) => {
    if (block.type !== "text") return block;
    const text = block.text.replaceAll(pattern, () => replacement);
    return text === block.text ? block : { ...block, text };
  });
}
