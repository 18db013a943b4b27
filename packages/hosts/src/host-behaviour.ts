// Models what a host does with a result, according to its profile. The stages of `forHost`, `lossesOn` and
// `shownOn` all use these functions, so that what is fixed and what is reported agree.

import type { ContentBlock, Meta, ToolResult } from "@toolpipe/core";
import {
  ATTACHMENT_KEY,
  CALL_TOOL,
  CUT_KEY,
  essenceOf,
  filterMeta,
  hasPayloads,
  isForUserAlone,
  parseJson,
  structuredAsText,
  unpack,
} from "@toolpipe/core/internal";
import {
  blocksOf,
  globMatcher,
  holds,
  isEmptyResult,
  isRecord,
  isText,
  mapBlocks,
  mimeTypeOf,
  omit,
  payloadOf,
  redundantTexts,
  stringifyExact,
  textOf,
} from "@toolpipe/core/kit";
import type { BlockHandling, HostProfile, NON_TEXT_KINDS, Traits } from "./profile.js";

export type ProfileBlockKind = "text" | (typeof NON_TEXT_KINDS)[number];

/** How messages name each kind of block. */
export const KIND_NOUNS: Record<ProfileBlockKind, string> = {
  text: "text",
  image: "an image",
  audio: "audio",
  link: "a link",
  embeddedText: "embedded text",
  embeddedImage: "an embedded image",
  embeddedFile: "an embedded file",
};

export function kindOf(block: ContentBlock): ProfileBlockKind {
  if (block.type === "image" || block.type === "audio") return block.type;
  if (block.type === "resource_link") return "link";
  if (block.type !== "resource") return "text";
  const payload = payloadOf(block);
  if (!payload) return "embeddedText";
  return /^image\//i.test(mimeTypeOf(payload.data, payload.mimeType) ?? "")
    ? "embeddedImage"
    : "embeddedFile";
}

/** Whether a block is an image or audio with no data. An empty file is legitimate, and doesn't count. */
export function isEmptyMedia(block: ContentBlock): boolean {
  return payloadOf(block)?.data === "" && kindOf(block) !== "embeddedFile";
}

/**
 * What the host does with a kind of block. If the profile doesn't mention the kind, the model is assumed to
 * read it, or to get its JSON on a host with `showsJson`.
 */
export function handlingOf(host: Traits, kind: ProfileBlockKind, isError = false): BlockHandling {
  if (kind === "text") return "reads";
  if (isError && host.errorBlocks?.includes(kind) === false) return "drops";
  const isPayload = kind !== "link" && kind !== "embeddedText";
  // An error that is shown as JSON has its media in it as base64, unless `errorBlocks` says otherwise.
  if (isError && host.errorShows === "json" && !host.errorBlocks && isPayload) return "json";
  return host[kind] ?? (host.showsJson ? "json" : "reads");
}

/**
 * The MIME type of a media block that the host or its model doesn't accept, or `undefined` if it is accepted.
 * `byHost` is false if the host passes the block on and the model refuses it.
 */
export function refusedType(
  host: Traits,
  block: ContentBlock,
): { type: string; byHost: boolean } | undefined {
  const [kind, payload] = [kindOf(block), payloadOf(block)];
  const trait = kind === "embeddedFile" ? "fileTypes" : "imageTypes";
  const accepted = kind !== "audio" && host[trait];
  if (!payload || !accepted) return undefined;
  // Both the declared type and the type detected from the bytes have to be accepted.
  const type = [payload.mimeType, mimeTypeOf(payload.data, payload.mimeType)]
    .map((each) => essenceOf(each ?? ""))
    .find((each) => !globMatcher(accepted)(each));
  // Measurements use a mock model that refuses nothing, so a measured list of types is the host's own.
  const byHost = (host as HostProfile).sources?.[trait]?.basis === "measured";
  return type === undefined ? undefined : { type, byHost };
}

/**
 * What the host shows its model of this result: the blocks, the structured content, both, or the result's
 * JSON.
 */
export function displayModeOf(host: Traits, result: ToolResult): Traits["errorShows"] {
  if (host.showsJson) return host.showsJson === "result" ? "json" : "content";
  if (!result.isError || !host.errorShows) return host.shows;
  // JSON can't carry an image, so a host that passes on an error's image shows that error's blocks instead.
  const showsImage =
    host.errorShows === "json" &&
    handlingOf(host, "image", true) === "reads" &&
    blocksOf(result)?.some((block) => block?.type === "image");
  return showsImage ? "content" : host.errorShows;
}

/** Whether the model is shown JSON that would include the `_meta` of the result or of its blocks. */
export function showsMeta(host: Traits, result: ToolResult): boolean {
  return host.showsJson !== undefined || displayModeOf(host, result) === "json";
}

/** Whether a model would be shown nothing of a result. */
export function isBlank(host: Traits, result: ToolResult): boolean {
  const showsData = result.structuredContent !== undefined && displayModeOf(host, result) !== "content";
  return !showsData && isEmptyResult({ content: result.content });
}

/** Whether two text blocks would merge into one line on a host that joins them with no separator. */
export function runTogether(first: ContentBlock | undefined, second: ContentBlock): boolean {
  return /^[^\n]/.test(textOf(second) ?? "") && /^[^\n]/.test(textOf(first)?.slice(-1) ?? "");
}

/**
 * The blocks that are lost when the host shows structured content instead. Texts that only repeat it don't
 * count.
 */
export function hiddenBlocks(host: Traits, { content, structuredContent }: ToolResult): ContentBlock[] {
  const redundant = redundantTexts(content, structuredContent);
  return content.filter((block) => (isText(block) ? !redundant.has(block) : !host.keepsMedia));
}

/** Whether the blocks have everything that the structured content has, including its base64 payloads. */
export function isInBlocks(result: ToolResult): boolean {
  if (holds(result.content, result.structuredContent)) return true;
  if (!hasPayloads(result.structuredContent)) return false;
  const { json, payloads } = structuredAsText(result);
  return json === undefined && payloads.length === 0;
}

/**
 * The texts that count toward the host's limits: what it would show of a result before truncating, with
 * spaces as padding for what it adds to each block.
 */
export function shownTexts(host: Traits, result: ToolResult): string[] {
  const { structuredContent } = result;
  const shown = displayModeOf(host, result);
  const blocks = (blocksOf(result) ?? []).filter((block) => !(host.heedsAudience && isForUserAlone(block)));
  if (shown === "json") {
    // A gateway's envelope has to stay the first block, so a host that parses the first text shows it a
    // second time, as structured content.
    const parsed = isEnvelope(result) ? { structuredContent: parsedFirstText(host, result) } : {};
    const content = blocks.filter((block) => !payloadOf(block));
    return [stringifyExact(withoutMeta({ ...parsed, ...result, content }))];
  }
  const showsData = structuredContent !== undefined && shown !== "content";
  const hidesText = showsData && shown === "structured";
  if (hidesText && !host.keepsMedia) return [stringifyExact(structuredContent)];
  const texts = (hidesText ? blocks.filter((block) => !isText(block)) : blocks).map((block) =>
    shownText(host, block),
  );
  if (showsData) texts.push(stringifyExact(structuredContent));
  if (host.blockOverhead && blocks.length > 0) texts.push(" ".repeat(host.blockOverhead * blocks.length));
  if (host.blockSeparator === undefined || texts.length === 0) return texts;
  // A host with an empty separator is sent line breaks between the texts. The last text has a separator too,
  // so that a block costs the same alone as among others.
  const separator = host.blockSeparator || "\n";
  // Another toolpipe between here and the server may already have put these line breaks between the blocks.
  const joined = host.blockSeparator ? texts : texts.filter((text) => text !== separator);
  return [joined.join(separator) + separator];
}

/** The text that one block counts as, padded with spaces for the host's label. */
function shownText({ showsJson, labelOverhead }: Traits, block: ContentBlock): string {
  if (isText(block) && !showsJson) return block.text;
  const payload = payloadOf(block);
  const text = (showsJson ? undefined : textOf(block)) ?? (payload ? "" : stringifyExact(block));
  if (!labelOverhead || !(payload || block?.type === "resource")) return text;
  return " ".repeat(labelOverhead) + (block.type === "resource" ? block.resource?.uri : "") + text;
}

/** Whether a result is a gateway's envelope: another tool's whole result, serialised as JSON text. */
export function isEnvelope(result: ToolResult): boolean {
  return unpack(result, { name: CALL_TOOL }) !== undefined;
}

/**
 * Removes `_meta` from a result and its blocks. It is meant for programs, and some hosts would show it to the
 * model.
 */
export function withoutMeta(result: ToolResult): ToolResult {
  return mapBlocks(withOnlyMarks(result), (block): ContentBlock => {
    const rest = withOnlyMarks(block);
    return rest.type === "resource" && rest.resource?._meta
      ? { ...rest, resource: omit(rest.resource, "_meta") }
      : rest;
  });
}

/**
 * Removes all `_meta` but toolpipe's marks for a cut result and for an attachment. Those reveal nothing new
 * to a model, and another toolpipe between here and the host relies on them.
 */
function withOnlyMarks<Holder extends { _meta?: Meta }>(holder: Holder): Holder {
  const _meta = filterMeta(
    isRecord(holder._meta) ? holder._meta : {},
    (key) => key === CUT_KEY || key === ATTACHMENT_KEY,
  );
  if (Object.keys(_meta).length === 0) return omit(holder, "_meta");
  return _meta === holder._meta ? holder : { ...holder, _meta };
}

/**
 * The value that a host with `parsesFirstText` would use as structured content, or `undefined` if there is
 * none. It is also `undefined` for a JSON object in a successful result, which does no harm and so isn't
 * worth parsing.
 */
export function parsedFirstText(host: Traits, result: ToolResult): unknown {
  if (!host.parsesFirstText || result.structuredContent) return undefined;
  const [first] = blocksOf(result) ?? [];
  if (!isText(first) || !/^\s*(?:[[{"\d-]|true|false|null)/.test(first.text)) return undefined;
  return !result.isError && /^\s*\{/.test(first.text) ? undefined : parseJson(first.text);
}
