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
import type { Defect } from "./defects.js";
import { dimensionsOf } from "./dimensions.js";
import type { Limits } from "./limits.js";
import type { MediaLoad } from "./load.js";
import type { Settings } from "./options.js";
import type { Fitted, Resizer } from "./resizer.js";
import type { TilesOffer } from "./tiles.js";

/** A payload that can't pass as it is. */
export interface Refused {
  block: ContentBlock;
  payload: Payload;
  /** Why not, and what would help. */
  objection: string;
  defect: Defect | undefined;
  limit: Limits;
  /** The payloads that have passed before it. */
  passed: MediaLoad;
  /** Whether it may pass once it fits. */
  mayPass: boolean;
}

/** The blocks that take a payload's place, and the text that takes its copies' if it is gone. */
export interface Remedy {
  action: "withheld" | "shrunk" | "converted" | "relabelled";
  blocks: ContentBlock[];
  text?: string;
  /** The call that the note names for the original's tiles. */
  tiles?: TilesOffer;
}

export function remedies(
  settings: Settings,
  resizer: Resizer | undefined,
): (refused: Refused, context: Context) => Promise<Remedy> {
  const { store } = settings;

  async function shrink(
    bytes: Uint8Array | undefined,
    { payload, limit, passed }: Refused,
    context: Context,
  ): ReturnType<Resizer["fit"]> {
    if (!bytes || !resizer) return { failure: "its data is not base64" };
    const room = Math.floor(limit.roomAfter(passed.bytes) / 4) * 3;
    try {
      return await resizer.fit(bytes, {
        maxBytes: room,
        maxDimension: limit.longestSide(dimensionsOf(payload.data)),
        accepts: limit.accepts,
        signal: context.signal,
      });
    } catch (error) {
      context.signal.throwIfAborted();
      context.reportError(error);
      return { failure: "the resizer failed" };
    }
  }

  return async (refused, context) => {
    const { block, payload, objection, defect, limit, passed, mayPass } = refused;
    const annotations = annotationsOf(block);
    // The copies of a payload stand where a model reads, so they must not lead to an original that is the user's.
    const forCopies = (text: string): string => (isForUserAlone(block) ? FOR_THE_USER : text);
    const mimeType = mimeTypeOf(payload.data, payload.mimeType);
    if (defect === "empty")
      return {
        action: "withheld",
        blocks: [placeholder(block, placeholderText({ ...payload, size: 0 }, objection))],
      };
    const isOtherData = defect === "mislabelled" && beginsAsText(decodeHead(payload.data, 1024));
    const resizes =
      mayPass && resizer && !isOtherData && (payload.type === "image" || mimeType?.startsWith("image/"));
    // Only its label is wrong, and an image that fits is not encoded again.
    if (resizes && mimeType && limit.objection({ ...payload, mimeType }, passed) === undefined) {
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
    const added = (text: string): ContentBlock =>
      Object.assign(addedText(text), annotations && { annotations });
    const isSvg = essenceOf(mimeType ?? "") === "image/svg+xml";
    const words =
      mayPass && (isSvg || isOtherData) ? (await wordsOf(payload, isSvg, context)).map(added) : [];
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
      const told = (advice?: string): string =>
        `[image resized: ${describe(fitted, size, data.length, advice)}${whereabouts}]`;
      return {
        action: data.length < size || fitted.width < fitted.original.width ? "shrunk" : "converted",
        blocks: [withPayload(block, data, fitted.mimeType), added(told(offer?.advice)), ...links, ...words],
        text: forCopies(told()),
        tiles: offer,
      };
    }
    const unfit = fitted ? `; it could not be resized, as ${fitted.failure}` : "";
    const text = placeholderText(
      { type: payload.type, mimeType, size, uri: payload.uri },
      objection + unfit + whereabouts,
    );
    return {
      action: "withheld",
      blocks: [placeholder(block, text), ...links, ...words],
      text: forCopies(text),
    };
  };
}

const MAX_WORDS_LENGTH = 8000;

/** The labels of an SVG, or the text that came as an image or a PDF, which is most often an error's message. */
async function wordsOf({ data }: Payload, isSvg: boolean, context: Context): Promise<string[]> {
  const file = new TextDecoder().decode(decodeBase64(data));
  // `redact` stands further in, and has seen nothing of an image but its base64.
  const words = concealed(
    context,
    isSvg ? (await import("./svg-words.js")).wordsIn(file).join(" | ") : file.trim(),
  );
  const rest = words.length - MAX_WORDS_LENGTH;
  const shown =
    rest > 0 ? `${words.slice(0, MAX_WORDS_LENGTH).toWellFormed()}… and ${rest} more characters` : words;
  return words ? [`[${isSvg ? "The words in that image" : "Its data is this text"}: ${shown}]`] : [];
}

/** What is no base64 is kept as the text that it is. */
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

/** Shrunk by this much, a page's body text is a blur. */
const HARD_TO_READ = 2.5;

/** Both sizes and their ratio, since models click by coordinates. */
function describe(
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
    ...(advice ? [advice] : scale >= HARD_TO_READ ? ["to read small text, ask for a part of it"] : []),
    ...(original.frames > 1 ? [`only the first of ${original.frames} frames`] : []),
    ...(losses.length > 0 ? [`without ${losses.join(", ")}`] : []),
  ].join("; ");
}
