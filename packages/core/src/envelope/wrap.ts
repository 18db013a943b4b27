// Puts a tool result into an envelope: the JSON text that a gateway's `call_tool` returns. In that text each
// block becomes an "item". Blocks that can't be text follow it as "attachments", tied to their items by an
// id. `unwrap.ts` does the reverse. The format has no version field, and grows only by added fields.

import { ATTACHMENT_KEY, CUT_KEY, KEPT_OUT_KEY, READER_CALLS_KEY } from "../contract/marks.js";
import type { AudioContent, ContentBlock, ImageContent, ToolResult } from "../contract/mcp.js";
import { fingerprint } from "../json/fingerprint.js";
import { isRecord, jsonEqual, mapStrings, omit } from "../json/values.js";
import { cutOf } from "../notes/cut.js";
import { copyReplacer } from "../payload/copies.js";
import { describePayload, IN_A_BLOCK } from "../payload/lifter.js";
import { payloadOf } from "../payload/payload.js";
import { placeholderText } from "../payload/placeholder.js";
import { validAnnotations } from "../protocol/annotations.js";
import { FOR_THE_USER, isForUserAlone } from "../protocol/audience.js";
import { addedText, bodyOf, isText } from "../protocol/blocks.js";
import { filterMeta, isHopKey, withMetaKey, withoutMetaKey } from "../protocol/meta.js";
import { withoutUsersCopies } from "../structured/users-copies.js";
import { MEDIA_ITEM_FIELDS, marshal } from "./format.js";
import {
  joinFields,
  type KeptOut,
  splitMeta,
  splitUsersMedia,
  usersAnnotations,
  withoutBody,
} from "./kept-out.js";
import { type EnvelopeItem, MUSTER_TOOL_KEY } from "./muster-gateway.js";

/**
 * How an envelope is written: the options of `wrapResult` in `@toolpipe/envelope`, with their defaults filled
 * in.
 */
export interface EnvelopeForm {
  /**
   * Whether images and audio follow the text as attachments, go into it as base64, or are reduced to their
   * size.
   */
  media: "attach" | "inline" | "summary";
  /** Whether `_meta` and user-only blocks are kept out of the text, because a model will read it. */
  hideMeta: boolean;
}

type AttachableMedia = ImageContent | AudioContent;

/** Returns a result whose first block is the envelope of `result`, followed by the attachments. */
export function putInEnvelope(
  result: ToolResult,
  { media, hideMeta }: EnvelopeForm,
): ToolResult<Record<string, unknown>> {
  const whole = isRecord(result) ? result : ({ content: result } as ToolResult);
  const blocks: ContentBlock[] = [whole.content ?? []].flat();
  // `resultType` and the protocol's own `_meta` keys belong to this connection, and not to the result, so
  // they stay out of the text.
  const { content: _, resultType, ...fields } = whole;

  // Without `hideMeta`, only programs read the text, so nothing is kept out of it.
  const isKeptOut = hideMeta ? isForUserAlone : () => false;
  const attachments: ContentBlock[] = [];
  const kept: KeptOut = {};
  const noteIndex = cutOf(whole)?.noteIndex;
  const items = blocks.map((given, index) => {
    // The mark is `true` if a stage wants the block attached, or the id that an inner envelope has given it.
    const attachmentMark = given?._meta?.[ATTACHMENT_KEY];
    const block = attachmentMark === true ? withoutMetaKey(given, ATTACHMENT_KEY) : given;
    const payload = payloadOf(block);
    const addAttachment = (attached: ContentBlock): string => {
      // The hash distinguishes this block from the one at the same index in another envelope. A user-only
      // text gets no hash, which could reveal a short secret.
      const hash = isKeptOut(block) && !payload ? "user" : fingerprint(bodyOf(block) ?? "").toString(36);
      const id = `${index}-${hash}`;
      attachments.push(withMetaKey(attached, ATTACHMENT_KEY, id));
      return id;
    };
    if (isMedia(block)) {
      if (media === "summary") return toItem(block, {});
      if (media === "inline" && attachmentMark !== true && !isKeptOut(block))
        return toItem(block, { data: block.data });
      return toItem(block, { attachment: addAttachment(toAttachment(block)) });
    }
    if (isKeptOut(block)) {
      const annotations = usersAnnotations(block);
      const item = { type: "text", text: FOR_THE_USER, annotations, _meta: block._meta };
      // An SDK would reject the whole result for a block of an unknown type, and no host could show it.
      const isKnownKind = bodyOf(block) !== undefined;
      kept.blocks ??= {};
      kept.blocks[index] = omit(isKnownKind ? withoutBody(block) : { ...block }, "_meta");
      return isKnownKind ? { ...item, attachment: addAttachment({ ...block, annotations }) } : item;
    }
    if (payload && attachmentMark !== undefined) {
      const text = placeholderText({ ...payload, size: payload.data.length }, IN_A_BLOCK);
      return { type: "text", text, _meta: block._meta, attachment: addAttachment(block) };
    }
    // The note of a cut result (which says how to read the rest) is attached, so that a model finds it last
    // and unescaped. Some clients read only the envelope, so the item keeps the note's first line.
    if (index === noteIndex && isText(block))
      return { ...block, text: block.text.split("\n", 1)[0], attachment: addAttachment(block) };
    return block?.type === "resource_link" ? withLinkFields(block) : block;
  });

  const { _meta } = fields;
  const envelope = {
    ...fields,
    isError: !!fields.isError,
    content: items,
    _meta: metaInText(fields, hideMeta),
  };
  const sent = media === "summary" ? withoutCopies(envelope, blocks.filter(isMedia)) : envelope;
  // A second pass moves the fields that a model must not read out of the items, into `kept`.
  const content = sent.content.map((item, index) => {
    if (!isRecord(item)) return item;
    const block = blocks[index] as ContentBlock;
    const [plain, own] = isMedia(block) && isKeptOut(block) ? splitUsersMedia(item) : [item, {}];
    const [shown, meta] = hideMeta ? splitMeta(plain) : [plain, {}];
    const removedFields: EnvelopeItem = joinFields(own, meta);
    if (Object.keys(removedFields).length > 0) {
      kept.items ??= {};
      kept.items[index] = removedFields;
    }
    return shown;
  });
  const { structuredContent } = sent;
  const inText = hideMeta ? withoutUsersCopies({ content: blocks, structuredContent }) : structuredContent;
  if (!Object.is(inText, structuredContent)) kept.structuredContent = structuredContent;
  const text = addedText(marshal({ ...sent, content, structuredContent: inText }));
  if (Object.keys(kept).length > 0) text._meta = { [KEPT_OUT_KEY]: kept };
  return {
    content: [text, ...attachments],
    ...(isRecord(sent.structuredContent) && { structuredContent: sent.structuredContent }),
    ...(sent.isError && { isError: true }),
    ...(isRecord(_meta) && { _meta }),
    ...(resultType !== undefined && { resultType }),
  };
}

function isMedia(block: ContentBlock): block is AttachableMedia {
  return payloadOf(block) !== undefined && block.type !== "resource";
}

/** The muster gateway, whose format this is, writes these two fields even when they are empty. */
function withLinkFields<Link extends { description?: string; mimeType?: string }>(link: Link): Link {
  return { ...link, description: link.description ?? "", mimeType: link.mimeType ?? "" };
}

/**
 * The item for an image or audio block: its fields, with `dataSize` (the length of the base64) and `carrier`
 * in place of `data`.
 */
function toItem(
  { data, ...fields }: AttachableMedia,
  carrier: { data?: string; attachment?: string },
): object {
  const entries = Object.entries(fields);
  const shadowed = entries.filter(([key]) => MEDIA_ITEM_FIELDS.includes(key));
  return {
    ...Object.fromEntries(entries.filter(([key]) => !MEDIA_ITEM_FIELDS.includes(key))),
    ...(shadowed.length > 0 && { shadowed: Object.fromEntries(shadowed) }),
    dataSize: data.length,
    ...carrier,
  };
}

/**
 * The attachment for an image or audio block: a valid block with the standard fields, for a host that knows
 * nothing of envelopes. The item has the other fields.
 */
function toAttachment({ type, data, mimeType, ...rest }: AttachableMedia): AttachableMedia {
  const block = { type, data, mimeType, ...rest };
  const valid = validAnnotations(rest.annotations);
  // One unknown role makes an audience invalid. Dropping it would show the block to the model, so it is
  // rewritten instead.
  const annotations = isForUserAlone(block) ? { ...valid, ...usersAnnotations(block) } : valid;
  return { type, data, mimeType, ...(annotations && { annotations }), _meta: rest._meta };
}

/** The part of the result's `_meta` that goes into the envelope's text; `undefined` if there is none. */
function metaInText({ _meta: meta, tool }: EnvelopeItem, hide: boolean): unknown {
  if (!isRecord(meta)) return meta ?? undefined;
  const own = filterMeta(meta, (key) =>
    // A key that repeats the result's own `tool` field reveals nothing. Without it, a reader would take that
    // field for the one that muster adds.
    hide
      ? key === MUSTER_TOOL_KEY && jsonEqual(meta[key], tool)
      : !isHopKey(key) && key !== CUT_KEY && key !== READER_CALLS_KEY,
  );
  return Object.keys(own).length === 0 ? undefined : own;
}

/**
 * For `media: "summary"`: replaces every other copy of the media with a placeholder, such as the copy that
 * some servers keep in their structured content.
 */
function withoutCopies<Envelope>(envelope: Envelope, media: AttachableMedia[]): Envelope {
  const replace = copyReplacer(media, (block) => describePayload(block, "the gateway sent its size alone"));
  return mapStrings(envelope, (text, _, key) => (key === "type" ? text : replace(text))) as Envelope;
}
