import { ATTACHMENT_KEY, CUT_KEY, READER_CALLS_KEY } from "../contract/marks.js";
import type { AudioContent, ContentBlock, ImageContent, ToolResult } from "../contract/mcp.js";
import { fingerprint } from "../json/fingerprint.js";
import { isRecord, mapStrings } from "../json/values.js";
import { cutOf } from "../notes/cut.js";
import { copyReplacer } from "../payload/copies.js";
import { describePayload, IN_A_BLOCK } from "../payload/lifter.js";
import { payloadOf } from "../payload/payload.js";
import { placeholderText } from "../payload/placeholder.js";
import { validAnnotations } from "../protocol/annotations.js";
import { addedText, bodyOf, isText } from "../protocol/blocks.js";
import { filterMeta, isHopKey, withMetaKey, withoutMetaKey } from "../protocol/meta.js";
import { ITEM_FIELDS, marshal } from "./format.js";

/** The options of `wrapResult` in `@toolpipe/envelope`, all given. */
export interface EnvelopeForm {
  media: "attach" | "inline" | "summary";
  hideMeta: boolean;
}

type Media = ImageContent | AudioContent;

/** Puts a result into a `call_tool` envelope: the JSON in the first text block of the result that it returns. */
export function putInEnvelope(
  result: ToolResult,
  { media, hideMeta }: EnvelopeForm,
): ToolResult<Record<string, unknown>> {
  const whole = isRecord(result) ? result : ({ content: result } as ToolResult);
  const blocks: ContentBlock[] = [whole.content ?? []].flat();
  // `resultType` and the protocol's own `_meta` keys belong to this hop, not to the result.
  const { content: _, resultType, ...fields } = whole;

  const attachments: ContentBlock[] = [];
  const noteIndex = cutOf(whole)?.noteIndex;
  const items = blocks.map((given, index) => {
    const request = given?._meta?.[ATTACHMENT_KEY];
    const block = request === true ? withoutMetaKey(given, ATTACHMENT_KEY) : given;
    const payload = payloadOf(block);
    const attach = (attached: ContentBlock): string => {
      // The hash tells the block from the one in the same place of another envelope.
      const id = `${index}-${fingerprint(bodyOf(block) ?? "").toString(36)}`;
      attachments.push(withMetaKey(attached, ATTACHMENT_KEY, id));
      return id;
    };
    if (isMedia(block)) {
      if (media === "summary") return toItem(block, {});
      if (media === "inline" && request !== true) return toItem(block, { data: block.data });
      return toItem(block, { attachment: attach(toAttachment(block)) });
    }
    if (payload && request !== undefined) {
      const text = placeholderText({ ...payload, size: payload.data.length }, IN_A_BLOCK);
      return { type: "text", text, _meta: block._meta, attachment: attach(block) };
    }
    // The note follows the envelope, where a model finds it last and with nothing escaped. Some clients read nothing
    // but the envelope, so that keeps the one line which says how to read on.
    if (index === noteIndex && isText(block))
      return { ...block, text: block.text.split("\n", 1)[0], attachment: attach(block) };
    return block?.type === "resource_link" ? withLinkFields(block) : block;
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
function toAttachment({ type, data, mimeType, ...rest }: Media): Media {
  const annotations = validAnnotations(rest.annotations);
  return { type, data, mimeType, ...(annotations && { annotations }), _meta: rest._meta };
}

function metaInText(meta: unknown, hide: boolean): unknown {
  if (!isRecord(meta)) return meta ?? undefined;
  const own = filterMeta(meta, (key) => !isHopKey(key) && key !== CUT_KEY && key !== READER_CALLS_KEY);
  return hide || Object.keys(own).length === 0 ? undefined : own;
}

/** Sizes alone means that the copy which some servers keep in their structured content goes too. */
function withoutCopies<Envelope>(envelope: Envelope, media: Media[]): Envelope {
  const replace = copyReplacer(media, (block) => describePayload(block, "the gateway sent its size alone"));
  return mapStrings(envelope, (text, _, key) => (key === "type" ? text : replace(text))) as Envelope;
}
