// A placeholder is the short text that a stage leaves where it has withheld something, such as `[image
// withheld: image/png, 5000 bytes, …]`. It says what was there and how to get it, so that nothing is lost
// silently.

import type { ContentBlock, TextContent } from "../contract/mcp.js";
import { isRecord } from "../json/values.js";
import { annotationsOf } from "../protocol/audience.js";
import { isText } from "../protocol/blocks.js";

/** The facts that a placeholder gives about what was withheld. */
export interface WithheldDescription {
  type: string;
  mimeType?: string;
  /** In bytes as sent. */
  size?: number;
  uri?: string;
}

/**
 * Writes a placeholder that describes what was withheld. `advice` says why, and how to get it. The
 * description is short and needs no escaping inside a JSON string, whatever the server put in its type or
 * URI.
 */
export function placeholderText({ type, mimeType, size, uri }: WithheldDescription, advice: string): string {
  let facts = mimeType ? `${sanitise(mimeType, 100)}, ` : "";
  if (size !== undefined) facts += `${size} bytes, `;
  if (uri && !/^data:/i.test(uri)) facts += `${sanitise(uri, 500)}, `;
  return `[${sanitise(type, 40)} withheld: ${facts}${advice}]`;
}

/** Makes a text block to replace `block`, with that block's annotations and `_meta`. */
export function placeholder(block: ContentBlock, text: string): TextContent {
  const replacement: TextContent = { type: "text", text };
  const annotations = annotationsOf(block);
  if (annotations !== undefined) replacement.annotations = annotations;
  if (block._meta !== undefined) replacement._meta = block._meta;
  // An embedded resource has a `_meta` of its own, which is merged in so that it isn't lost.
  if (block.type === "resource" && isRecord(block.resource?._meta)) {
    replacement._meta = { ...block.resource._meta, ...block._meta };
  }
  return replacement;
}

/**
 * Whether a block is a placeholder, or the similar note on a resized image. It tests the text, since a
 * placeholder from another process has no other mark.
 */
export function isPlaceholder(block: unknown): boolean {
  return (
    isText(block) && /^\[[^\]\n]{1,41} (?:withheld|resized): /.test(block.text) && block.text.endsWith("]")
  );
}

/** Replaces a payload where a schema requires base64. The word is itself valid base64. */
export const BASE64_PLACEHOLDER = "withheld";

/** Truncates a text, and replaces the characters that JSON would have to escape. */
function sanitise(text: string, maxLength: number): string {
  const short = text.length > maxLength ? `${text.slice(0, maxLength)}…` : text;
  return short.replace(/["\\\p{Cc}\p{Cs}]/gu, "?");
}
