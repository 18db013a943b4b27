// What a stage that leads its caller to a store has to learn from the other stages of its pipeline.
import { IMAGE_LIMITS_HOOK, READER_HOOK, REFERENCES_HOOK } from "../contract/marks.js";
import type { Context } from "../contract/middleware.js";
import type { ImageLimits, PageServer, Reader } from "../contract/reader.js";
import type { Store } from "../contract/store.js";
import { essenceOf } from "../payload/mime.js";
import { middlewareAround } from "./context.js";

/** As base64 this is within the 5 MB that model APIs take for one image. */
const MAX_IMAGE_BYTES = 3 * 2 ** 20;
/** For the rest of the answer that an image is in. */
const NOTE_BYTES = 2000;

export const IMAGE_ENCODINGS = ["image/png", "image/jpeg", "image/webp"];

/** The tool that reads on in this store, if the pipeline has one whose caller can be shown an image. */
export function readerOn(store: Store, context: Context): Reader | undefined {
  return middlewareAround(context)
    .map((stage) => stage[READER_HOOK]?.(context))
    .find((reader) => reader?.store === store);
}

/** What an image in one of the reader's answers has to fit, by all the pipeline's gates; `undefined` if there is no room. */
export function imageLimitsFor(reader: Reader, context: Context): ImageLimits | undefined {
  const gates = middlewareAround(context).flatMap((stage) => stage[IMAGE_LIMITS_HOOK]?.(context) ?? []);
  const maxBytes = Math.min(
    MAX_IMAGE_BYTES,
    imageBytesIn(reader.maxBytes),
    ...gates.map((gate) => gate.maxBytes),
  );
  const maxDimension = Math.min(...gates.map((gate) => gate.maxDimension));
  const mimeTypes = IMAGE_ENCODINGS.filter((type) => gates.every((gate) => gate.mimeTypes.includes(type)));
  return maxBytes > 0 && mimeTypes.length > 0 ? { maxBytes, maxDimension, mimeTypes } : undefined;
}

/** The most bytes of an image that a result of this size holds as base64, beside a note. */
export function imageBytesIn(resultBytes: number): number {
  return Math.floor((resultBytes - NOTE_BYTES) / 4) * 3;
}

/** Whether the reader is asked for a page of a stored PDF, which `documentText` draws. */
export function asksForPdfPage({ entry, page }: Parameters<PageServer>[0]): boolean {
  return page !== undefined && essenceOf(entry.mimeType) === "application/pdf";
}

/** The store whose entries this call's arguments may refer to, if the pipeline has `references`. */
export function referencedStore(context: Context): Store | undefined {
  return middlewareAround(context)
    .map((stage) => stage[REFERENCES_HOOK]?.(context))
    .find(Boolean);
}
