import type { AudioContent, ContentBlock, ImageContent, ToolResult } from "@toolpipe/core";
import {
  addedText,
  checkOptions,
  filterMeta,
  isHopKey,
  isRecord,
  mapStrings,
  oneOf,
  payloadOf,
  placeholderText,
  replacePayload,
  rules,
  validAnnotations,
} from "@toolpipe/core/kit";
import { ATTACHMENT_KEY, ITEM_FIELDS, marshal } from "./format.js";

export interface WrapOptions {
  /**
   * Where images and audio go: in native blocks after the envelope (`"attach"`, the default), in its JSON
   * (`"inline"`, for hops that carry only text), or nowhere (`"summary"`).
   */
  media?: "attach" | "inline" | "summary";
  /** Keeps the result's `_meta` out of the text, for gateways whose text a model reads. */
  hideMeta?: boolean;
}

const defaults = { media: "attach", hideMeta: false } satisfies WrapOptions;

export const WRAP_RULES = { media: oneOf("attach", "inline", "summary"), hideMeta: rules.boolean };

type Media = ImageContent | AudioContent;

/**
 * Puts a result into a `call_tool` envelope: the JSON in the first text block of the result that it returns.
 *
 * @example
 * wrapResult({ content: [{ type: "text", text: "ok" }] }).content[0];
 * // { type: "text", text: '{"isError":false,"content":[{"text":"ok","type":"text"}]}' }
 */
export function wrapResult(
  result: ToolResult,
  options: WrapOptions = {},
): ToolResult<Record<string, unknown>> {
  const { media, hideMeta } = { ...defaults, ...checkOptions("wrapResult", options, WRAP_RULES) };
  const whole = isRecord(result) ? result : ({ content: result } as ToolResult);
  const blocks: ContentBlock[] = [whole.content ?? []].flat();
  // `resultType` and the protocol's own `_meta` keys belong to this hop, not to the result.
  const { content: _, resultType, ...fields } = whole;

  const attachments: Media[] = [];
  const items = blocks.map((block, index) => {
    if (!isMedia(block)) return block?.type === "resource_link" ? withLinkFields(block) : block;
    if (media !== "attach") return toItem(block, media === "inline" ? { data: block.data } : {});
    const attachment = idOf(block, index);
    attachments.push(toAttachment(block, attachment));
    return toItem(block, { attachment });
  });

  const { _meta } = fields;
  const envelope = {
    ...fields,
    isError: !!fields.isError,
    content: items,
    _meta: metaInText(_meta, hideMeta),
  };
  const sent = media === "summary" ? withoutCopies(envelope, blocks.filter(isMedia)) : envelope;
  return {
    content: [addedText(marshal(sent)), ...attachments],
    ...(isRecord(sent.structuredContent) && { structuredContent: sent.structuredContent }),
    ...(sent.isError && { isError: true }),
    ...(isRecord(_meta) && { _meta }),
    ...(resultType !== undefined && { resultType }),
  };
}

function isMedia(block: ContentBlock): block is Media {
  return payloadOf(block) !== undefined && block.type !== "resource";
}

/** muster writes these two even when they are empty. */
function withLinkFields<Link extends { description?: string; mimeType?: string }>(link: Link): Link {
  return { ...link, description: link.description ?? "", mimeType: link.mimeType ?? "" };
}

function toItem({ data, ...fields }: Media, carrier: { data?: string; attachment?: string }): object {
  const entries = Object.entries(fields);
  const shadowed = entries.filter(([key]) => ITEM_FIELDS.includes(key));
  return {
    ...Object.fromEntries(entries.filter(([key]) => !ITEM_FIELDS.includes(key))),
    ...(shadowed.length > 0 && { shadowed: Object.fromEntries(shadowed) }),
    dataSize: data.length,
    ...carrier,
  };
}

/** The block as a host that knows nothing of envelopes needs it. Its item has the rest. */
function toAttachment({ type, data, mimeType, ...rest }: Media, id: string): Media {
  const annotations = validAnnotations(rest.annotations);
  const _meta = { ...(isRecord(rest._meta) && rest._meta), [ATTACHMENT_KEY]: id };
  return { type, data, mimeType, ...(annotations && { annotations }), _meta };
}

const SAMPLES = 256;

/** The block's place, and a hash of a few of its characters that tells it from another envelope's block. */
function idOf({ data }: Media, index: number): string {
  let hash = data.length;
  for (let at = 0; at < SAMPLES; at++) {
    hash = Math.imul(hash ^ data.charCodeAt(Math.floor((at * data.length) / SAMPLES)), 0x01000193);
  }
  return `${index}-${(hash >>> 0).toString(36)}`;
}

function metaInText(meta: unknown, hide: boolean): unknown {
  if (!isRecord(meta)) return meta ?? undefined;
  const own = filterMeta(meta, (key) => !isHopKey(key));
  return hide || Object.keys(own).length === 0 ? undefined : own;
}

/** Sizes alone means that the copy which some servers keep in their structured content goes too. */
function withoutCopies<Envelope>(envelope: Envelope, media: Media[]): Envelope {
  return media.reduce((rest, { type, data, mimeType }) => {
    const note = placeholderText({ type, mimeType, size: data.length }, "the gateway sent its size alone");
    return mapStrings(rest, (text, _, key) =>
      key === "type" ? text : replacePayload(text, data, note),
    ) as Envelope;
  }, envelope);
}
