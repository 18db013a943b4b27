import { ADDED } from "../contract/marks.js";
import type { ContentBlock, ListToolsResult, TextContent, Tool, ToolResult } from "../contract/mcp.js";
import { asString, isRecord, mapShared } from "../json/values.js";

/**
 * A result's blocks: none if `content` is absent, as the SDKs read it, and `undefined` if the result is too
 * malformed to have any. The blocks themselves may still be anything.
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

/** Replaces blocks one for one. Gives the result itself if none changed, or if it is malformed. */
export function mapBlocks<Result extends ToolResult>(
  result: Result,
  map: (block: ContentBlock, index: number) => ContentBlock,
): Result {
  const blocks = blocksOf(result);
  const content =
    blocks && mapShared(blocks, (block, index) => (isRecord(block) ? map(block, index) : block));
  return content === blocks ? result : { ...result, content };
}

/** Replaces the tools of a page one for one. Gives the page itself if none changed, or if it is malformed. */
export function mapTools(page: ListToolsResult, map: (tool: Tool) => Tool): ListToolsResult {
  if (!Array.isArray(page.tools)) return page;
  const tools = mapShared(page.tools, (tool) => (isRecord(tool) ? map(tool) : tool));
  return tools === page.tools ? page : { ...page, tools };
}

export function isText(block: unknown): block is TextContent {
  return isRecord(block) && block.type === "text" && typeof block.text === "string";
}

/** The string that a block exists to carry: its text, its base64 or, failing those, its URI. */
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

/** A text block or an embedded text resource, with another text. */
export function withText(block: ContentBlock, text: string): ContentBlock {
  return block.type === "resource"
    ? { ...block, resource: { ...block.resource, text } }
    : ({ ...block, text } as ContentBlock);
}

const KNOWN_TYPES: unknown[] = ["text", "image", "audio", "resource_link", "resource"];

export function isKnownBlockType(type: unknown): boolean {
  return KNOWN_TYPES.includes(type);
}

/** Whether code typed for `ContentBlock` can be given this: a block with its body, or one of a later type. */
export function isBlock(block: unknown): block is ContentBlock {
  if (!isRecord(block) || typeof block.type !== "string") return false;
  return bodyOf(block) !== undefined || !isKnownBlockType(block.type);
}

/** A text block that a stage adds, as opposed to one that it rebuilds: no earlier block is its source. */
export function addedText(text: string): TextContent {
  // The mark is not enumerable, so a copy of the block doesn't have it.
  return Object.defineProperty({ type: "text", text }, ADDED, { value: true });
}

/** An error that a stage answers a call with. */
export function errorResult(text: string): ToolResult {
  return { content: [addedText(text)], isError: true };
}

export function isAddedText(block: ContentBlock): boolean {
  return ADDED in Object(block);
}
