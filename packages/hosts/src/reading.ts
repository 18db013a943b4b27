// How a host reads a result, going by its profile. The stages and `lossesOn` both ask here.
import type { ContentBlock, ToolResult } from "@toolpipe/core";
import {
  blocksOf,
  heldBlocks,
  holds,
  isText,
  Lifter,
  mimeTypeOf,
  parseJson,
  payloadOf,
  repeats,
  stringifyExact,
  textOf,
  utf8Length,
} from "@toolpipe/core/kit";
import type { Fate, Traits } from "./profile.js";
import { sizeOf } from "./size.js";

export type Kind = "text" | "image" | "audio" | "link" | "embeddedText" | "embeddedImage" | "embeddedFile";

export function kindOf(block: ContentBlock): Kind {
  if (block.type === "image" || block.type === "audio") return block.type;
  if (block.type === "resource_link") return "link";
  if (block.type !== "resource") return "text";
  const payload = payloadOf(block);
  if (!payload) return "embeddedText";
  return /^image\//i.test(mimeTypeOf(payload.data, payload.mimeType) ?? "")
    ? "embeddedImage"
    : "embeddedFile";
}

export function fateOf(host: Traits, kind: Kind): Fate {
  return (kind !== "text" && host[kind]) || "reads";
}

export function shownOf(host: Traits, result: ToolResult): Traits["errorShows"] {
  return (result.isError && host.errorShows) || host.shows;
}

/** The blocks that structured content hides from the model, less those that only repeat it. */
export function hiddenBlocks(host: Traits, { content, structuredContent }: ToolResult): ContentBlock[] {
  const copied = heldBlocks(content, structuredContent);
  return content.filter((block) =>
    isText(block) ? !copied?.includes(block) && !repeats(block.text, structuredContent) : !host.keepsMedia,
  );
}

/** Whether the blocks say all that the structured content does, its payloads included. */
export function isInBlocks({ content, structuredContent }: ToolResult): boolean {
  if (holds(content, structuredContent)) return true;
  const lifter = new Lifter(content);
  const lifted = lifter.fromValue(structuredContent);
  return lifted !== structuredContent && lifter.blocks().length === 0 && holds(content, lifted);
}

export function hasPayloads(structuredContent: unknown): boolean {
  return new Lifter([]).fromValue(structuredContent) !== structuredContent;
}

const BYTES_PER_TOKEN = 3;

export function textLimitOf({ maxTextBytes = Infinity, maxTokens = Infinity }: Traits): number {
  return Math.min(maxTextBytes, maxTokens * BYTES_PER_TOKEN);
}

/** The bytes of text that the host would show of a result if it had no limit. */
export function shownBytes(host: Traits, result: ToolResult): number {
  const { structuredContent } = result;
  const shown = shownOf(host, result);
  const hasData = structuredContent !== undefined && shown !== "content";
  let bytes = hasData ? sizeOf(structuredContent) : 0;
  if (hasData && shown === "structured") return bytes;
  for (const block of blocksOf(result) ?? []) {
    const text = textOf(block) ?? (payloadOf(block) ? "" : stringifyExact(block));
    bytes += shown === "json" ? sizeOf(text ?? "") : utf8Length(text ?? "") + (host.blockOverhead ?? 0);
  }
  return bytes;
}

/** What a host that parses the first text would take for the structured content. */
export function parsedFirstText(host: Traits, result: ToolResult): unknown {
  if (!host.parsesFirstText || result.structuredContent) return undefined;
  const [first] = blocksOf(result) ?? [];
  if (!isText(first) || !/^\s*(?:[[{"\d-]|true|false|null)/.test(first.text)) return undefined;
  // An object does no harm in a success, and is not worth parsing.
  return !result.isError && /^\s*\{/.test(first.text) ? undefined : parseJson(first.text);
}
