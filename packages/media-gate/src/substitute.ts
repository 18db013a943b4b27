// Builds the blocks that replace a payload (base64 media) that the gate has refused: a resized image or one
// with its MIME type corrected ("relabelled") where possible, and otherwise a text placeholder. With a store,
// the original of a resized or withheld payload is saved and linked.

import type { ContentBlock, Context, StoreEntry } from "@toolpipe/core";
import {
  annotationsOf,
  beginsAsText,
  decodeBase64,
  decodeHead,
  encodeBase64,
  essenceOf,
  FOR_THE_USER,
  isForUserAlone,
  type Payload,
} from "@toolpipe/core/internal";
import {
  addedText,
  concealed,
  mimeTypeOf,
  offloadWithLink,
  placeholder,
  placeholderText,
} from "@toolpipe/core/kit";
import type { PayloadDefect } from "./defects.js";
import { dimensionsOf } from "./dimensions.js";
import type { LimitChecker } from "./limits.js";
import type { MediaLoad } from "./load.js";
import type { MediaGateSettings } from "./options.js";
import type { Fitted, Resizer } from "./resizer.js";
import type { TilesOffer } from "./tiles.js";

/** A payload that can't pass unchanged. */
export interface RefusedPayload {
  block: ContentBlock;
  payload: Payload;
  /** The reason for the refusal and any advice, as text for the model. */
  objection: string;
  defect: PayloadDefect | undefined;
  checker: LimitChecker;
  /** The totals of the payloads that have passed before this one. */
  passed: MediaLoad;
  /**
   * Whether a resized version may pass. False if media is only summarised, or the result has too many images.
   */
  mayPass: boolean;
}

/** What replaces a refused payload. */
export interface PayloadSubstitute {
  action: "withheld" | "shrunk" | "converted" | "relabelled";
  /** The blocks that replace the payload's block. */
  blocks: ContentBlock[];
  /** The text that replaces copies of the payload elsewhere in the result. Absent if they can stay. */
  text?: string;
  /** The `read_result` call that the note offers for tiles (full-resolution pieces) of the original. */
  tiles?: TilesOffer;
}

export function createSubstituter(
  settings: MediaGateSettings,
  resizer: Resizer | undefined,
): (refused: RefusedPayload, context: Context) => Promise<PayloadSubstitute> {
  const { store } = settings;

  async function shrink(
    bytes: Uint8Array | undefined,
    { payload, checker, passed }: RefusedPayload,
    context: Context,
  ): ReturnType<Resizer["fit"]> {
    if (!bytes || !resizer) return { failure: "its data is not base64" };
    // Base64 takes four characters for three bytes.
    const room = Math.floor(checker.maxBytesAfter(passed.bytes) / 4) * 3;
    try {
      return await resizer.fit(bytes, {
        maxBytes: room,
        maxDimension: checker.longestSide(dimensionsOf(payload.data)),
        accepts: checker.accepts,
        signal: context.signal,
      });
    } catch (error) {
      context.signal.throwIfAborted();
      context.reportError(error);
      return { failure: "the resizer failed" };
    }
  }

  return async (refused, context) => {
    const { block, payload, objection, defect, checker, passed, mayPass } = refused;
    const annotations = annotationsOf(block);
    // The model can read a payload's copies. So if the block is only for the user, the text that replaces
    // them must not point to the original.
    const forCopies = (text: string): string => (isForUserAlone(block) ? FOR_THE_USER : text);
    const mimeType = mimeTypeOf(payload.data, payload.mimeType);
    if (defect === "empty")
      return {
        action: "withheld",
        blocks: [placeholder(block, placeholderText({ ...payload, size: 0 }, objection))],
      };
    // The payload claims to be an image or a PDF, but is text, such as an error message.
    const isTextData = defect === "mislabelled" && beginsAsText(decodeHead(payload.data, 1024));
    const resizes =
      mayPass && resizer && !isTextData && (payload.type === "image" || mimeType?.startsWith("image/"));
    // If only the declared MIME type is wrong, correct it. An image that fits is not encoded again.
    if (resizes && mimeType && checker.objection({ ...payload, mimeType }, passed) === undefined) {
      return { action: "relabelled", blocks: [withPayload(block, payload.data, mimeType)] };
    }

    const bytes = resizes || store ? decodeBase64(payload.data) : undefined;
    const [fitted, kept] = await Promise.all([
      resizes ? shrink(bytes, refused, context) : undefined,
      store &&
        offloadWithLink(
          store,
          entryFor(payload, bytes, mimeType),
          { name: `original ${block.type}`, annotations },
          context,
        ),
    ]);
    const [whereabouts, links] = kept ? [`; ${kept.whereabouts}`, kept.blocks] : ["", []];
    const noteBlock = (text: string): ContentBlock =>
      Object.assign(addedText(text), annotations && { annotations });
    const isSvg = essenceOf(mimeType ?? "") === "image/svg+xml";
    const contentText =
      mayPass && (isSvg || isTextData) ? (await textNotesFor(payload, isSvg, context)).map(noteBlock) : [];
    const size = payload.data.length;
    if (fitted && "data" in fitted) {
      const data = encodeBase64(fitted.data);
      const offer =
        store && resizer?.crops && kept?.id !== undefined
          ? await (await import("./tiles.js")).offerTiles(
              { image: kept.id, annotations },
              fitted,
              store,
              context,
            )
          : undefined;
      const noteText = (advice?: string): string =>
        `[image resized: ${describeResize(fitted, size, data.length, advice)}${whereabouts}]`;
      return {
        action: data.length < size || fitted.width < fitted.original.width ? "shrunk" : "converted",
        blocks: [
          withPayload(block, data, fitted.mimeType),
          noteBlock(noteText(offer?.advice)),
          ...links,
          ...contentText,
        ],
        text: forCopies(noteText()),
        tiles: offer,
      };
    }
    const resizeFailure = fitted ? `; it could not be resized, as ${fitted.failure}` : "";
    const text = placeholderText(
      { type: payload.type, mimeType, size, uri: payload.uri },
      objection + resizeFailure + whereabouts,
    );
    return {
      action: "withheld",
      blocks: [placeholder(block, text), ...links, ...contentText],
      text: forCopies(text),
    };
  };
}

const MAX_CONTENT_TEXT_LENGTH = 8000;

/**
 * Returns a note with a payload's readable text, or no note if it has none. That is an SVG's labels, or the
 * content of a payload that claims to be an image or a PDF but is text, most often an error message.
 */
async function textNotesFor({ data }: Payload, isSvg: boolean, context: Context): Promise<string[]> {
  const file = new TextDecoder().decode(decodeBase64(data));
  // Secrets must be removed here. `redact` runs before the gate, and has seen only the base64 of this text.
  const contentText = concealed(
    context,
    isSvg ? (await import("./svg-labels.js")).svgLabels(file).join(" | ") : file.trim(),
  );
  const rest = contentText.length - MAX_CONTENT_TEXT_LENGTH;
  const shown =
    rest > 0
      ? `${contentText.slice(0, MAX_CONTENT_TEXT_LENGTH).toWellFormed()}… and ${rest} more characters`
      : contentText;
  return contentText ? [`[${isSvg ? "The words in that image" : "Its data is this text"}: ${shown}]`] : [];
}

/** The store entry for a payload. Data that is not valid base64 is stored unchanged, as text. */
function entryFor(
  { data }: Payload,
  bytes: Uint8Array | undefined,
  mimeType = "application/octet-stream",
): StoreEntry {
  return bytes ? { data: bytes, mimeType } : { data: new TextEncoder().encode(data), mimeType: "text/plain" };
}

function withPayload(block: ContentBlock, data: string, mimeType: string): ContentBlock {
  if (block.type === "resource") return { ...block, resource: { ...block.resource, blob: data, mimeType } };
  return { ...block, type: "image", data, mimeType };
}

/** When a page is scaled down by this factor, its body text can no longer be read. */
const UNREADABLE_SCALE = 2.5;

/**
 * Describes a resize for the model, with what the image has lost. It gives both sizes and their ratio,
 * because models click by coordinates.
 */
function describeResize(
  { width, height, mimeType, original, losses = [] }: Fitted,
  oldSize: number,
  newSize: number,
  advice?: string,
): string {
  const ratio = Math.max(original.width, original.height) / Math.max(width, height);
  const scale = Number(ratio < 1 ? ratio.toPrecision(4) : ratio.toFixed(3));
  return [
    `from ${original.width}x${original.height} (${oldSize} bytes) to ${width}x${height} (${mimeType}, ${newSize} bytes)`,
    ...(scale === 1 ? [] : [`multiply coordinates by ${scale} for the original`]),
    ...(advice ? [advice] : scale >= UNREADABLE_SCALE ? ["to read small text, ask for a part of it"] : []),
    ...(original.frames > 1 ? [`only the first of ${original.frames} frames`] : []),
    ...(losses.length > 0 ? [`without ${losses.join(", ")}`] : []),
  ].join("; ");
}
