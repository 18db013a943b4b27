// Builds the model's view of a tool result: the text and media that a model is sent, in a form that each
// provider's or framework's converter then translates. Structured content, links and embedded text become
// text. Media stays media if the target accepts it, and otherwise leaves a placeholder that says why.

import { audienceFilter } from "@toolpipe/annotation-preserver";
import type { ContentBlock, ToolCall, ToolResult } from "@toolpipe/core";
import {
  asPlainText,
  describeResource,
  essenceOf,
  IN_A_BLOCK,
  isBlock,
  type Payload,
  PayloadLifter,
  resultHookOf,
  splitDataUrl,
  structuredAsText,
  toBase64,
  withoutPointer,
} from "@toolpipe/core/internal";
import {
  addedText,
  blocksOf,
  copyReplacer,
  isRecord,
  mimeTypeOf,
  omit,
  payloadOf,
  placeholderText,
  stringifyExact,
} from "@toolpipe/core/kit";
import { type MediaLimits, mediaObjection } from "@toolpipe/media-gate";
import { type MediaVerdict, mediaVerdicts } from "@toolpipe/media-gate/verdicts";
import { withoutPrivateEnvelopes } from "./reading/envelopes.js";

/**
 * An image, audio or a file for a model. `data` is base64, and `mimeType` is detected from the bytes if
 * possible.
 */
export type ModelMedia = {
  type: "image" | "audio" | "file";
  data: string;
  mimeType: string;
  filename: string;
};
/** One part of what a model sees of a result. */
export type ModelPart = { type: "text"; text: string } | ModelMedia;

/** What a model API, or a framework in front of one, accepts from a tool. */
export interface ModelTarget {
  limits: MediaLimits;
  /**
   * The size limit for files, if it differs from `limits.maxBytes`, which then applies to images and audio.
   */
  maxFileBytes?: number;
  /** Start an error's text with `ERROR_MARKER`, because no flag reliably tells the model of the error. */
  marksErrors?: boolean;
  /** An error can hold only text, so its media is replaced by placeholders. */
  hasTextErrors?: boolean;
  /** Announce each media item in the text, because the framework or the provider may silently drop it. */
  announcesMedia?: boolean;
  /**
   * The MCP call that produced the result, if known. It distinguishes a gateway's envelope (a whole result
   * serialised as JSON text) from a text that only looks like one.
   */
  call?: Partial<ToolCall>;
}

/**
 * One text of a view, before it is joined to its neighbours. A label, such as the error marker, is added by
 * toolpipe and isn't part of the result. A cut keeps texts with a higher `priority` first.
 */
export type ViewTextPiece = { type: "text"; text: string; priority?: number; isLabel?: true };
export type ViewPiece = ViewTextPiece | ModelMedia;

export const ERROR_MARKER = "[The tool reported an error.]";

export const announcementOf = (mimeType: string): string =>
  `[${mimeType} attached; if you don't see it, it can't reach you this way]`;

/** Withholds the blocks that are only for the user. This hook is synchronous, and needs no context. */
const filterForAssistant = resultHookOf(audienceFilter("assistant")) as (result: ToolResult) => ToolResult;

/**
 * What the model is to see of a result: text and the media that the target accepts, in their order. The list
 * is never empty. The content of blocks that are only for the user, and `_meta`, are left out. `limits`
 * overrides the target's.
 */
export function viewOf(
  result: Partial<ToolResult>,
  target: ModelTarget,
  limits: MediaLimits = {},
): ModelPart[] {
  return joinTexts(piecesOf(result, target, limits));
}

/** Like `viewOf`, but with each block's text still separate, so that the texts can be cut. */
export function piecesOf(
  result: Partial<ToolResult>,
  target: ModelTarget,
  limits: MediaLimits = {},
): ViewPiece[] {
  if (!isRecord(result)) throw new TypeError(`Expected a tool result, but got ${String(result)}`);
  // `withoutPointer` drops a block that only refers to the structured content, which is about to become text.
  const blocks = blocksForModel(withoutPointer(withoutPrivateEnvelopes(result as ToolResult, target.call)));
  // A text may repeat a media block's base64. Such copies become placeholders.
  const payloads = blocks.flatMap((block) => payloadIn(block) ?? []);
  const withoutCopies = copyReplacer(
    // A short payload may equal a text by chance.
    payloads.filter(({ data }) => data.length >= 32),
    ({ type }) => placeholderText({ type }, IN_A_BLOCK),
  );
  const admitted = piecesForPayloads(payloads, target, limits, result.isError === true).values();
  const pieces = blocks.flatMap((block): ViewPiece[] => {
    if (payloadIn(block)) return admitted.next().value ?? [];
    return [
      { type: "text", text: withoutCopies(blockAsText(block)), priority: block?.annotations?.priority },
    ];
  });
  return result.isError && target.marksErrors ? [label(ERROR_MARKER), ...pieces] : pieces;
}

const label = (text: string): ViewTextPiece => ({ type: "text", text, isLabel: true });

/**
 * A text that says what a media item is, or why it is withheld. It has top priority, so a cut removes it
 * last.
 */
const caption = (text: string): ViewTextPiece => ({ type: "text", text, priority: 1 });

/** All the text of a view. */
export function textOfView(parts: ModelPart[]): string {
  return parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
}

export const isMedia = (part: ModelPart): part is ModelMedia => part.type !== "text";

export const dataUrlOf = ({ mimeType, data }: ModelMedia): string => `data:${mimeType};base64,${data}`;

/** The blocks that are meant for the model, with the structured content added unless they already have it. */
function blocksForModel(result: ToolResult): ContentBlock[] {
  const all = blocksOf(result) ?? ([result.content ?? []].flat() as ContentBlock[]);
  const { content } = filterForAssistant({ content: all });
  const { json, payloads } = structuredAsText({ ...result, content: all });
  return [...content, ...(json === undefined ? [] : [addedText(json)]), ...payloads];
}

function payloadIn(block: ContentBlock): Payload | undefined {
  const inLink = block?.type === "resource_link" && splitDataUrl(String(block.uri));
  return inLink ? { type: "resource", ...inLink } : payloadOf(block);
}

/**
 * A block as text. A block of an unknown type is shown as its JSON, with placeholders for base64 payloads.
 */
function blockAsText(block: unknown): string {
  if (typeof block === "string") return block;
  const text = isBlock(block) && (block.type === "text" ? block.text : asPlainText(block));
  if (typeof text === "string") return text;
  const fields = isRecord(block) ? omit(omit(block, "_meta"), "annotations") : block;
  return (
    stringifyExact(new PayloadLifter([], { advice: "its block is of an unknown kind" }).fromValue(fields)) ??
    ""
  );
}

/**
 * A payload with clean base64, which is empty if its data was invalid, and the MIME type that its bytes
 * indicate.
 */
type NormalisedPayload = Payload & { mimeType: string; kind: ModelMedia["type"] };

function normalised(payload: Payload): NormalisedPayload {
  const data = toBase64(splitDataUrl(payload.data)?.data ?? payload.data)?.replace(/\s+/g, "") ?? "";
  // A provider refuses a request if the declared type doesn't match the bytes, so the bytes decide.
  const mimeType = essenceOf(mimeTypeOf(data) ?? payload.mimeType ?? "application/octet-stream");
  const kind = mimeType.startsWith("image/") ? "image" : mimeType.startsWith("audio/") ? "audio" : "file";
  return { ...payload, data, mimeType, kind };
}

/**
 * For each payload: the media part with its captions if the target accepts it, and otherwise a placeholder.
 */
function piecesForPayloads(
  sent: Payload[],
  target: ModelTarget,
  overrides: MediaLimits,
  isError: boolean,
): ViewPiece[][] {
  const limits = { ...target.limits, ...overrides };
  const { mimeTypes, maxBytes } = limits;
  const mediaProblem = mediaObjection({ mimeTypes, maxBytes });
  const fileProblem = mediaObjection({
    mimeTypes,
    maxBytes: overrides.maxBytes ?? target.maxFileBytes ?? maxBytes,
  });
  const payloads = sent.map(normalised);
  // A payload that is refused by itself doesn't count toward the limits on the whole result.
  const objections = payloads.map((payload) => {
    if (!payload.data) return "its data is empty, or not base64";
    if (isError && target.hasTextErrors) return "an error can hold only text here";
    // The 0 is the bytes of media before this payload, so only its own type and size are checked.
    return (payload.kind === "file" ? fileProblem : mediaProblem)(payload, 0);
  });
  const candidates = payloads.filter((_, index) => !objections[index]);
  // `maxBytes` has been checked above, where files may have a limit of their own.
  const verdicts = mediaVerdicts(candidates, { ...limits, maxBytes: Infinity }).values();

  return payloads.map(({ kind: type, mimeType, uri }, index) => {
    const objection = objections[index];
    const verdict = objection ? { objection } : (verdicts.next().value as MediaVerdict);
    if ("objection" in verdict)
      return [
        caption(placeholderText({ type, mimeType, size: sent[index]?.data.length, uri }, verdict.objection)),
      ];
    // toolpipe makes up such a URI for a payload that has none.
    const hasName = uri !== undefined && !uri.startsWith("toolpipe://inline/");
    return [
      ...(hasName ? [caption(describeResource(type, { uri }))] : []),
      ...(verdict.note ? [caption(verdict.note)] : []),
      ...(target.announcesMedia ? [label(announcementOf(mimeType))] : []),
      { type, data: verdict.data, mimeType, filename: filenameOf(hasName ? uri : "", mimeType) },
    ];
  });
}

/**
 * Makes a safe file name from a URI. A PDF's name must end in `.pdf`, since OpenAI takes a file's type from
 * its name.
 */
function filenameOf(uri: string, mimeType: string): string {
  const name = /^data:/i.test(uri) ? "" : (uri.split(/[?#]/, 1)[0]?.split("/").at(-1) ?? "");
  const safe = name.replace(/[^\w.-]+/g, "_").slice(-100) || "file";
  return mimeType === "application/pdf" && !/\.pdf$/i.test(safe) ? `${safe}.pdf` : safe;
}

/**
 * Joins adjacent texts with line breaks, because some providers join them with no separator. It also drops
 * blank texts and replaces lone surrogates, both of which providers refuse.
 */
export function joinTexts(pieces: ViewPiece[]): ModelPart[] {
  const parts: ModelPart[] = [];
  for (const piece of pieces) {
    const last = parts.at(-1);
    if (piece.type !== "text") parts.push(piece);
    else if (last?.type === "text") last.text += piece.text && `\n${piece.text.toWellFormed()}`;
    else if (piece.text.trim()) parts.push({ type: "text", text: piece.text.toWellFormed() });
  }
  return parts.length > 0 ? parts : [{ type: "text", text: "[The tool returned no content.]" }];
}
