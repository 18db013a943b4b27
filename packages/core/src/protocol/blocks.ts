// This folder has helpers for MCP's own data: content blocks, listings, errors and protocol versions. Real
// servers send malformed results, so the helpers check each shape and let anything unexpected pass, where a
// stage would otherwise throw. This file reads and replaces the content blocks of a result.

import { ADDED } from "../contract/marks.js";
import type { ContentBlock, ListToolsResult, TextContent, Tool, ToolResult } from "../contract/mcp.js";
import { asString, isRecord, mapShared } from "../json/values.js";

/**
 * A result's blocks. An absent `content` counts as empty, as it does for the SDKs. Returns `undefined` if the
 * result is too malformed to have blocks. The blocks themselves are not validated.
 */
export function blocksOf(result: ToolResult): ContentBlock[] | undefined {
  if (!isRecord(result)) return undefined;
  if (result.content === undefined) return [];
  return Array.isArray(result.content) ? result.content : undefined;
}

/** Whether a result has no structured content, and no block but blank text. */
export function isEmptyResult(result: ToolResult): boolean {
  if (!isRecord(result) || (result.structuredContent ?? undefined) !== undefined) return false;
  const blocks = result.content ?? [];
  return Array.isArray(blocks) && blocks.every((block) => isText(block) && !/\S/.test(block.text));
}

/**
 * Replaces a result's blocks one for one. Returns the same result if no block has changed, or if it is
 * malformed.
 */
export function mapBlocks<Result extends ToolResult>(
  result: Result,
  map: (block: ContentBlock, index: number) => ContentBlock,
): Result {
  const blocks = blocksOf(result);
  const content =
    blocks && mapShared(blocks, (block, index) => (isRecord(block) ? map(block, index) : block));
  return content === blocks ? result : { ...result, content };
}

/**
 * Replaces the tools on a page of a listing one for one. Returns the same page if no tool has changed, or if
 * it is malformed.
 */
export function mapTools(page: ListToolsResult, map: (tool: Tool) => Tool): ListToolsResult {
  if (!Array.isArray(page.tools)) return page;
  const tools = mapShared(page.tools, (tool) => (isRecord(tool) ? map(tool) : tool));
  return tools === page.tools ? page : { ...page, tools };
}

/** Whether a value is a text block whose `text` is a string. */
export function isText(block: unknown): block is TextContent {
  return isRecord(block) && block.type === "text" && typeof block.text === "string";
}

/**
 * A block's "body": its text, its base64 or a link's URI. Returns `undefined` for a malformed block or an
 * unknown type.
 */
export function bodyOf(block: unknown): string | undefined {
  if (!isRecord(block)) return undefined;
  const { type, text, data, uri, resource } = block;
  if (type === "text") return asString(text);
  if (type === "image" || type === "audio") return asString(data);
  if (type === "resource_link") return asString(uri);
  return type === "resource" && isRecord(resource) ? asString(resource.text ?? resource.blob) : undefined;
}

/** The text of a text block or of an embedded text resource. */
export function textOf(block: unknown): string | undefined {
  if (!isRecord(block)) return undefined;
  if (block.type === "text") return asString(block.text);
  return block.type === "resource" && isRecord(block.resource) ? asString(block.resource.text) : undefined;
}

/** Returns a copy of a text block or an embedded text resource, with a different text. */
export function withText(block: ContentBlock, text: string): ContentBlock {
  return block.type === "resource"
    ? { ...block, resource: { ...block.resource, text } }
    : ({ ...block, text } as ContentBlock);
}

const KNOWN_TYPES: unknown[] = ["text", "image", "audio", "resource_link", "resource"];

export function isKnownBlockType(type: unknown): boolean {
  return KNOWN_TYPES.includes(type);
}

/**
 * Whether a value is safe to treat as a `ContentBlock`: it has a known type and its body, or a type from a
 * future protocol version.
 */
export function isBlock(block: unknown): block is ContentBlock {
  if (!isRecord(block) || typeof block.type !== "string") return false;
  return bodyOf(block) !== undefined || !isKnownBlockType(block.type);
}

/**
 * Makes a text block that is marked as new, and not derived from an earlier block. `annotationPreserver` then
 * gives it no other block's annotations.
 */
export function addedText(text: string): TextContent {
  // The mark is not enumerable, so a copy of the block doesn't have it.
  return Object.defineProperty({ type: "text", text }, ADDED, { value: true });
}

/** Makes an `isError` result with this text, for a stage that responds to a call itself. */
export function errorResult(text: string): ToolResult {
  return { content: [addedText(text)], isError: true };
}

/** Whether `addedText` has made this very block. A copy of it doesn't count. */
export function isAddedText(block: ContentBlock): boolean {
  return ADDED in Object(block);
}
