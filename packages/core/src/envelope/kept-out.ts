// An envelope is a whole tool result as JSON text, and a model reads all of that text. In a direct call, the
// model would see neither `_meta` nor the blocks whose audience is the user alone. So these are kept out of
// the text, and travel in the `_meta` of the envelope's text block. An "item" is a block as it appears in the
// text.

import { ATTACHMENT_KEY, KEPT_OUT_KEY } from "../contract/marks.js";
import type { Annotations, ContentBlock, ToolResult } from "../contract/mcp.js";
import { isRecord, jsonEqual, omit } from "../json/values.js";
import { validAnnotations } from "../protocol/annotations.js";
import { annotationsOf, isForUserAlone } from "../protocol/audience.js";
import type { EnvelopeItem } from "./muster-gateway.js";

/** The value of `_meta["toolpipe/kept-out"]`. */
export interface KeptOut {
  /** The fields that were removed from each item, by the item's index. */
  items?: Record<number, EnvelopeItem>;
  /**
   * The user-only block that each placeholder item replaces, by index. Its body is left out if an attachment
   * (a block sent after the envelope) has it.
   */
  blocks?: Record<number, EnvelopeItem>;
  /**
   * The whole structured content, if copies of user-only blocks in it were replaced by placeholders in the
   * text.
   */
  structuredContent?: unknown;
}

export function keptOutOf({ content: [first] }: ToolResult): KeptOut {
  const kept = first?._meta?.[KEPT_OUT_KEY];
  return isRecord(kept) ? kept : {};
}

/**
 * Whether an envelope's text has something that a model should not read: `_meta`, or an item for the user
 * alone.
 */
export function hasPrivateParts({ _meta, content }: EnvelopeItem & { content: EnvelopeItem[] }): boolean {
  return isRecord(_meta) || content.some((item) => isForUserAlone(item) || splitMeta(item)[0] !== item);
}

/**
 * Splits an item into the part for the text and its `_meta`. `shown` is the item itself if nothing has to be
 * removed. The attachment id of a nested envelope stays in the text, since a gateway or proxy on the way may
 * strip all other `_meta`.
 */
export function splitMeta(item: EnvelopeItem): [shown: EnvelopeItem, kept: EnvelopeItem] {
  const { _meta, resource } = item;
  const id = isRecord(_meta) ? _meta[ATTACHMENT_KEY] : undefined;
  const mark = typeof id === "string" ? { [ATTACHMENT_KEY]: id } : undefined;
  const [shown, kept]: [EnvelopeItem, EnvelopeItem] = jsonEqual(_meta, mark)
    ? [item, {}]
    : [{ ...item, _meta: mark }, { _meta }];
  if (item.type !== "resource" || !isRecord(resource) || resource._meta === undefined) return [shown, kept];
  return [
    { ...shown, resource: omit(resource, "_meta") },
    { ...kept, resource: { _meta: resource._meta } },
  ];
}

/**
 * Splits the item of a user-only image or audio block into the fields that reveal nothing of its content, and
 * all the others.
 */
export function splitUsersMedia(item: EnvelopeItem): [shown: EnvelopeItem, kept: EnvelopeItem] {
  const { type, mimeType, dataSize, attachment, _meta, ...kept } = item;
  const annotations = usersAnnotations(item as unknown as ContentBlock);
  return [
    { type, mimeType, dataSize, attachment, _meta, annotations },
    jsonEqual(annotations, item.annotations) ? omit(kept, "annotations") : kept,
  ];
}

/**
 * The annotations of a user-only block, reduced to the valid standard ones, which every SDK accepts and
 * passes on.
 */
export function usersAnnotations(block: ContentBlock): Annotations {
  const { priority, lastModified } = annotationsOf(block) ?? {};
  const set = Object.entries({ priority, lastModified }).filter(([, value]) => value !== undefined);
  return { audience: ["user"], ...validAnnotations(Object.fromEntries(set)) };
}

/** A copy of a block without its text, blob or link address. */
export function withoutBody(block: ContentBlock): EnvelopeItem {
  if (block.type === "resource") return { ...block, resource: omit(omit(block.resource, "text"), "blob") };
  return { ...omit(block, block.type === "text" ? "text" : "uri") };
}

/** Merges two sets of an item's fields, including those inside `resource`. The second set wins. */
export function joinFields(first: EnvelopeItem, second: EnvelopeItem): EnvelopeItem {
  const hasBoth = isRecord(first.resource) && isRecord(second.resource);
  const resource = hasBoth && {
    resource: { ...(first.resource as EnvelopeItem), ...(second.resource as EnvelopeItem) },
  };
  return { ...first, ...second, ...resource };
}
