import type { ContentBlock, Middleware, ToolResult } from "@toolpipe/core";
import {
  blocksOf,
  isBlock,
  isRecord,
  isText,
  jsonEqual,
  omit,
  parseJson,
  placeholder,
  placeholderText,
} from "@toolpipe/core/kit";
import { ATTACHMENT_KEY, CALL_TOOL } from "./format.js";

type Item = Record<string, unknown>;

/**
 * Takes a result out of its `call_tool` envelope, one layer a call. What is no envelope comes back as it is.
 *
 * @example
 * const result = unwrapResult(await client.callTool({ name: "call_tool", arguments: { name: "screenshot" } }));
 */
export function unwrapResult(outer: Partial<ToolResult>): ToolResult {
  const [first, ...others] = blocksOf(outer as ToolResult) ?? [];
  const envelope = isText(first) && /^\s*\{/.test(first.text) ? parseJson(first.text) : undefined;
  if (!isEnvelope(envelope)) return outer as ToolResult;

  const unclaimed = new Set(others);
  const attachments = new Map(others.toReversed().map((block) => [block?._meta?.[ATTACHMENT_KEY], block]));
  const claim = (id: unknown): ContentBlock | undefined => {
    const block = typeof id === "string" ? attachments.get(id) : undefined;
    return block && unclaimed.delete(block) ? block : undefined;
  };
  const content = envelope.content.map((item) => toBlock(item, claim));

  // The envelope has the result; the outer one adds what later hops put on it.
  const result = { ...outer, ...envelope, content: [...content, ...unclaimed] } as ToolResult;
  // Whoever read the outer copy may have kept digits that parsing the text rounds.
  if (outer.structuredContent && jsonEqual(outer.structuredContent, envelope.structuredContent))
    result.structuredContent = outer.structuredContent;
  if (isRecord(outer._meta))
    result._meta = { ...(isRecord(envelope._meta) && envelope._meta), ...outer._meta };
  return envelope.isError || outer.isError ? { ...result, isError: true } : omit(result, "isError");
}

/**
 * For a client of a gateway: unwraps the results of `call_tool`, and of no other tool.
 *
 * @example
 * pipeline([unwrapEnvelope()]).attach(client);
 */
export function unwrapEnvelope(): Middleware {
  return {
    name: "unwrapEnvelope",
    result: (result, { call }) => (call.name === CALL_TOOL ? unwrapResult(result) : result),
  };
}

/** One item that is no block would make an SDK reject the whole result; as text, it can still be read. */
function isEnvelope(value: unknown): value is Item & { isError: boolean; content: Item[] } {
  if (!isRecord(value) || typeof value.isError !== "boolean" || !Array.isArray(value.content)) return false;
  return value.content.every((item) => isSized(item) || isBlock(item));
}

function isSized(item: unknown): boolean {
  return (
    isRecord(item) && (item.type === "image" || item.type === "audio") && typeof item.dataSize === "number"
  );
}

function toBlock(item: Item, claim: (id: unknown) => ContentBlock | undefined): ContentBlock {
  if (item.type === "resource_link") {
    const empty = ["description", "mimeType"].filter((key) => item[key] === "");
    return empty.reduce(omit, item) as unknown as ContentBlock;
  }
  if (!isSized(item)) return item as unknown as ContentBlock;

  const { dataSize, attachment, shadowed, ...fields } = item;
  const block = { ...fields, ...(isRecord(shadowed) && shadowed) } as unknown as ContentBlock;
  if (typeof item.data === "string") return block;
  const attached = claim(attachment);
  // A hop may have converted the payload, or left a placeholder that says more than ours could.
  if (isText(attached)) return placeholder(block, attached.text);
  if (attached?.type === "image" || attached?.type === "audio") {
    return { ...block, type: attached.type, data: attached.data, mimeType: attached.mimeType };
  }
  if (attached) return attached;
  const what = {
    type: block.type,
    mimeType: typeof item.mimeType === "string" ? item.mimeType : undefined,
    size: dataSize as number,
  };
  const advice =
    attachment === undefined
      ? "the gateway sent its size alone"
      : 'a hop dropped it; to get it as text, call again with include_media: "inline"';
  return placeholder(block, placeholderText(what, advice));
}
